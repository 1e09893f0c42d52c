// Fp12, an element to each lane, as a cubic extension of Fp4 = Fp2[s], with s = w³ and s² = ξ.
#pragma once

#include "field.hpp"

namespace pfe::lanes {

template <class F>
struct Fp12 {
    Fp2<F> c[6]; // by the power of w

    static Fp12 one() {
        Fp12 out{};
        out.c[0] = lanes::one<Fp2<F>>();
        return out;
    }

    // The hosts keep the even powers first.
    static constexpr int index_of(int power) { return power % 2 * 3 + power / 2; }

    void load(const Places<F> &from) {
        for (int k = 0; k < 6; k++)
            lanes::load(c[k], from, index_of(k));
    }

    void store(const Places<F> &to) {
        for (int k = 0; k < 6; k++)
            lanes::store(to, index_of(k), c[k]);
    }
};

// low + high·s, unreduced.
template <class F>
struct Wide4 {
    Wide2<F> low, high;

    // (a0 + a1·s)·(b0 + b1·s), by Karatsuba's method. With the same operands twice, it squares.
    [[gnu::noinline]] Wide4(const Fp2<F> &a0, const Fp2<F> &a1, const Fp2<F> &b0,
                            const Fp2<F> &b1) {
        Wide2<F> top;
        if (&a0 == &b0) {
            square(low, a0);
            square(top, a1);
            square(high, Fp2<F>(a0 + a1));
        } else {
            multiply(low, a0, b0);
            multiply(top, a1, b1);
            multiply(high, Fp2<F>(a0 + a1), Fp2<F>(b0 + b1));
        }
        assign_both(high, high - low - top, low, low + times_xi(top));
    }
};

// By Karatsuba's method again. `a` and `b` may be one element, and `out` either.
template <class F>
[[gnu::noinline]] void multiply(Fp12<F> &out, const Fp12<F> &a, const Fp12<F> &b) {
    auto own = [&](int i) { return Wide4<F>(a.c[i], a.c[i + 3], b.c[i], b.c[i + 3]); };
    auto crossed = [&](int i, int j) __attribute__((noinline)) {
        const Fp2<F> a0 = a.c[i] + a.c[j], a1 = a.c[i + 3] + a.c[j + 3];
        if (&a == &b)
            return Wide4<F>(a0, a1, a0, a1);
        return Wide4<F>(a0, a1, b.c[i] + b.c[j], b.c[i + 3] + b.c[j + 3]);
    };
    const Wide4<F> t0 = own(0), t1 = own(1), t2 = own(2);
    const Wide4<F> t12 = crossed(1, 2), t01 = crossed(0, 1), t02 = crossed(0, 2);
    reduce(out.c[0], t0.low + times_xi(t12.high - t1.high - t2.high));
    reduce(out.c[3], t0.high + t12.low - t1.low - t2.low);
    reduce(out.c[1], t01.low - t0.low - t1.low + times_xi(t2.high));
    reduce(out.c[4], t01.high - t0.high - t1.high + t2.low);
    reduce(out.c[2], t02.low - t0.low - t2.low + t1.low);
    reduce(out.c[5], t02.high - t0.high - t2.high + t1.high);
}

// The formula of Fp12::cyclotomic_square in arithmetic/tower.hpp.
template <class F>
[[gnu::noinline]] void cyclotomic_square(Fp12<F> &f) {
    Fp2<F> squares[6], (&c)[6] = f.c;
    for (int i = 0; i < 3; i++) {
        const Wide4<F> t(c[i], c[i + 3], c[i], c[i + 3]);
        reduce(squares[2 * i], t.low);
        i < 2 ? reduce(squares[2 * i + 3], t.high) : reduce(squares[1], times_xi(t.high));
    }
    for (int k = 0; k < 6; k += 2) {
        tidy(c[k], scaled<3>(squares[k]) - scaled<2>(c[k]));
        tidy(c[k + 1], scaled<3>(squares[k + 1]) + scaled<2>(c[k + 1]));
    }
}

// Multiplies by a + b·w² + w³ for an M-type twist, and by 1 + a·w + b·w³ for a D-type one.
template <class F>
[[gnu::noinline]] void multiply_by_line(Fp12<F> &f, const Fp2<F> &a, const Fp2<F> &b) {
    constexpr int TURN = F::Curve::IS_BN ? 1 : 0; // the power of w that goes with a + b·w²
    const Fp2<F> a_plus_b = a + b;
    Fp2<F> t[6], (&c)[6] = f.c;
    for (int k = 0; k < 2; k++) { // the even powers and then the odd, in five products each
        const Wide2<F> low = wide(c[k], a), high = wide(c[k + 2], b);
        reduce(t[k + TURN], low + times_xi(wide(c[k + 4], b)));
        reduce(t[k + 2 + TURN], wide(c[k] + c[k + 2], a_plus_b) - low - high);
        if (k + TURN < 2)
            reduce(t[k + 4 + TURN], wide(c[k + 4], a) + high);
        else
            reduce(t[0], times_xi(wide(c[k + 4], a) + high));
    }
    if constexpr (!F::Curve::IS_BN)
        for (int k = 0; k < 3; k++)
            assign_both(c[k], t[k] + times_xi(c[k + 3]), c[k + 3], t[k + 3] + c[k]);
    else
        for (int k = 0; k < 6; k++)
            c[k] = c[k] + t[k];
    for (Fp2<F> &coefficient : c)
        tidy(coefficient, coefficient);
}

} // namespace pfe::lanes
