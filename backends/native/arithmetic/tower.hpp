// Fp2, Fp6 and Fp12, with u² = -1, v³ = ξ and w² = v. All products are Karatsuba's. Constant time.
#pragma once

#include "unreduced.hpp"

// A GPU adds in its registers. For a CPU, one copy of each sum keeps the code in its cache.
#ifdef __CUDACC__
#define PFE_SMALL PFE_INLINE
#else
#define PFE_SMALL PFE_OUTLINED
#endif

namespace pfe {

template <class C>
struct Fp2 {
    using Curve = C;
    Fp<C> c0, c1;

    static PFE_INLINE Fp2 one() { return {Fp<C>::one(), {}}; }
    static PFE_SHARED constexpr Fp2 constant(const char *c0, const char *c1) {
        return {Fp<C>::constant(c0), Fp<C>::constant(c1)};
    }

    PFE_SMALL Fp2 operator+(const Fp2 &b) const { return {c0 + b.c0, c1 + b.c1}; }
    PFE_SMALL Fp2 operator-(const Fp2 &b) const { return {c0 - b.c0, c1 - b.c1}; }
    PFE_INLINE Fp2 operator-() const { return Fp2{} - *this; }
    PFE_INLINE Fp2 operator*(const Fp<C> &b) const { return {c0 * b, c1 * b}; }
    PFE_INLINE Fp2 conjugate() const { return {c0, -c1}; }
    PFE_INLINE Fp<C> norm() const { return c0.squared() + c1.squared(); }
    PFE_INLINE Fp2 inverse() const { return conjugate() * norm().inverse(); }
    PFE_INLINE Fp2 squared() const { return square(*this); }
    PFE_SMALL Fp2 times_xi() const { return {times<C::XI>(c0) - c1, times<C::XI>(c1) + c0}; }

    PFE_SMALL Fp2 operator*(const Fp2 &b) const {
        if constexpr (NARROW) {
            return reduce(wide(*this, b));
        } else {
            const Fp<C> low = c0 * b.c0, high = c1 * b.c1;
            return {low - high, (c0 + c1) * (b.c0 + b.c1) - low - high};
        }
    }

    static PFE_OUTLINED Fp2 square(Operand<Fp2> a) {
        return {(a.c0 + a.c1) * (a.c0 - a.c1), (a.c0 + a.c0) * a.c1};
    }
};

template <class C>
struct Unreduced2 {
    using U = Unreduced<Fp<C>>;
    U c0, c1;

    PFE_INLINE Unreduced2 operator+(const Unreduced2 &b) const { return {c0 + b.c0, c1 + b.c1}; }
    PFE_INLINE Unreduced2 operator-(const Unreduced2 &b) const { return {c0 - b.c0, c1 - b.c1}; }
    PFE_INLINE Unreduced2 times_xi() const {
        return {times<C::XI>(c0) - c1, times<C::XI>(c1) + c0};
    }

    static PFE_OUTLINED Unreduced2 product(Fp2<C> a, Fp2<C> b) {
        const U both = U::product_of_sums(a.c0, a.c1, b.c0, b.c1);
        const U low = U::inlined_product(a.c0, b.c0), high = U::inlined_product(a.c1, b.c1);
        return {low - high, both.without(low).without(high)};
    }
};

template <class C>
PFE_INLINE auto wide(const Fp2<C> &a, const Fp2<C> &b) {
    if constexpr (NARROW)
        return Unreduced2<C>::product(a, b);
    else
        return a * b;
}

template <class C>
PFE_INLINE Fp2<C> reduce(const Unreduced2<C> &a) {
    return {reduce(a.c0), reduce(a.c1)};
}

template <class C>
struct Fp6 {
    using F = Fp2<C>;
    F c0, c1, c2;

    PFE_INLINE Fp6 operator+(const Fp6 &b) const { return {c0 + b.c0, c1 + b.c1, c2 + b.c2}; }
    PFE_INLINE Fp6 operator-(const Fp6 &b) const { return {c0 - b.c0, c1 - b.c1, c2 - b.c2}; }
    PFE_INLINE Fp6 operator-() const { return {-c0, -c1, -c2}; }
    PFE_INLINE Fp6 operator*(const F &b) const { return {c0 * b, c1 * b, c2 * b}; }
    PFE_INLINE Fp6 times_v() const { return {c2.times_xi(), c0, c1}; }

    PFE_OUTLINED Fp6 operator*(const Fp6 &b) const {
        const auto t0 = wide(c0, b.c0), t1 = wide(c1, b.c1), t2 = wide(c2, b.c2);
        return {reduce(t0 + (wide(c1 + c2, b.c1 + b.c2) - t1 - t2).times_xi()),
                reduce(wide(c0 + c1, b.c0 + b.c1) - t0 - t1 + t2.times_xi()),
                reduce(wide(c0 + c2, b.c0 + b.c2) - t0 - t2 + t1)};
    }

    // The product with a + b·v.
    PFE_OUTLINED Fp6 times_linear(const F &a, const F &b) const {
        const auto t0 = wide(c0, a), t1 = wide(c1, b);
        return {reduce(t0 + wide(c2, b).times_xi()), reduce(wide(c0 + c1, a + b) - t0 - t1),
                reduce(wide(c2, a) + t1)};
    }

    PFE_OUTLINED Fp6 inverse() const {
        const Fp6 adjugate{c0.squared() - (c1 * c2).times_xi(), c2.squared().times_xi() - c0 * c1,
                           c1.squared() - c0 * c2};
        const F norm = c0 * adjugate.c0 + (c2 * adjugate.c1 + c1 * adjugate.c2).times_xi();
        return adjugate * norm.inverse();
    }
};

template <class C>
struct Fp12 {
    using Curve = C;
    using F = Fp2<C>;
    Fp6<C> c0, c1;

    static PFE_INLINE Fp12 one() { return {{F::one(), {}, {}}, {}}; }
    PFE_INLINE Fp12 conjugate() const { return {c0, -c1}; }

    // The coefficient of w^k.
    PFE_INLINE F &at(int k) { return reinterpret_cast<F *>(this)[k % 2 * 3 + k / 2]; }

    PFE_OUTLINED Fp12 operator*(const Fp12 &b) const {
        const Fp6<C> low = c0 * b.c0, high = c1 * b.c1;
        return {low + high.times_v(), (c0 + c1) * (b.c0 + b.c1) - low - high};
    }

    PFE_OUTLINED Fp12 squared() const {
        const Fp6<C> cross = c0 * c1;
        return {(c0 + c1) * (c0 + c1.times_v()) - cross - cross.times_v(), cross + cross};
    }

    PFE_OUTLINED Fp12 inverse() const {
        const Fp6<C> scale = (c0 * c0 - (c1 * c1).times_v()).inverse();
        return {c0 * scale, -(c1 * scale)};
    }

    // The power p.
    PFE_OUTLINED Fp12 frobenius() const {
        constexpr F step = F::constant(C::FROBENIUS[0], C::FROBENIUS[1]);
        Fp12 out = *this;
        F factor = F::one();
        PFE_ROLLED
        for (int k = 0; k < 6; k++, factor = factor * step)
            out.at(k) = out.at(k).conjugate() * factor;
        return out;
    }

    // In the cyclotomic subgroup (Granger and Scott, PKC 2010). With s = w³, and a, b and c in
    // Fp2[s], a + b·w + c·w² squares to (3a² - 2ā) + (3s·c² + 2b̄)·w + (3b² - 2c̄)·w².
    PFE_OUTLINED Fp12 cyclotomic_square() const {
        F a0, a1, b0, b1, d0, d1;
        square_in_fp4(a0, a1, c0.c0, c1.c1);
        square_in_fp4(b0, b1, c1.c0, c0.c2);
        square_in_fp4(d0, d1, c0.c1, c1.c2);
        const Fp6<C> even{a0, b0, d0}, odd{d1.times_xi(), a1, b1};
        return {times<2>(even - c0) + even, times<2>(odd + c1) + odd};
    }

    static PFE_OUTLINED void square_in_fp4(F &low, F &high, const F &x, const F &y) {
        if constexpr (NARROW) { // two products have fewer reductions than three squares
            const F xy = x * y;
            low = (x + y) * (x + y.times_xi()) - xy - xy.times_xi();
            high = xy + xy;
        } else {
            const F xx = x.squared(), yy = y.squared();
            low = xx + yy.times_xi();
            high = (x + y).squared() - xx - yy;
        }
    }
};

} // namespace pfe
