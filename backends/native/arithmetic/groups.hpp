// G1, G2, GT and the scalars, behind one additive interface. Constant time, except where stated.
#pragma once

#include "tower.hpp"

#include <type_traits>

namespace pfe {

// The identity is (0, 0).
template <class F>
struct Affine {
    using Curve = typename F::Curve;
    using Coordinate = F;
    F x, y;
};

template <class C>
using G1 = Affine<Fp<C>>;
template <class C>
using G2 = Affine<Fp2<C>>;
template <class C>
using GT = Fp12<C>;

template <class T>
constexpr bool is_point = false;
template <class F>
constexpr bool is_point<Affine<F>> = true;

template <class T>
constexpr bool is_scalar = std::is_same_v<T, Scalar<typename T::Curve>>;

template <class Point>
PFE_SHARED constexpr Point generator_of() {
    using C = typename Point::Curve;
    if constexpr (std::is_same_v<Point, G1<C>>)
        return {Fp<C>::constant(C::G1[0]), Fp<C>::constant(C::G1[1])};
    else
        return {Fp2<C>::constant(C::G2[0], C::G2[1]), Fp2<C>::constant(C::G2[2], C::G2[3])};
}

// b·a, for the constant b of the curve over a's field.
template <class C>
PFE_INLINE Fp<C> times_b(const Fp<C> &a) {
    return times<C::B>(a);
}

template <class C>
PFE_INLINE Fp2<C> times_b(const Fp2<C> &a) {
    constexpr Fp2<C> b = Fp2<C>::constant(C::TWIST_B[0], C::TWIST_B[1]);
    return C::IS_BN ? a * b : times<C::B>(a.times_xi());
}

// (x/z, y/z).
template <class F>
struct Projective {
    F x, y, z;

    // Complete on a curve of odd order, as all four are (Renes, Costello and Batina, 2016).
    PFE_OUTLINED Projective operator+(const Projective &b) const {
        const F xx = x * b.x, yy = y * b.y, zz = z * b.z;
        const F xy = (x + y) * (b.x + b.y) - xx - yy, yz = (y + z) * (b.y + b.z) - yy - zz;
        const F bxz = times<3>(times_b((x + z) * (b.x + b.z) - xx - zz));
        const F bzz = times<3>(times_b(zz)), plus = yy + bzz, minus = yy - bzz, xx3 = times<3>(xx);
        return {reduce(wide(xy, minus) - wide(yz, bxz)), reduce(wide(plus, minus) + wide(xx3, bxz)),
                reduce(wide(yz, plus) + wide(xx3, xy))};
    }

    // Also complete, from the same paper.
    PFE_OUTLINED Projective doubled() const {
        const F yy = y.squared(), bzz = times<3>(times_b(z.squared()));
        const F minus = yy - times<3>(bzz), yy8 = times<8>(yy);
        return {times<2>(x * y * minus), reduce(wide(minus, yy + bzz) + wide(yy8, bzz)),
                yy8 * (y * z)};
    }

    // Adds a point that is neither this one, its negative nor the identity (Cohen, Miyaji and Ono,
    // 1998). The chord's slope is rise/run.
    PFE_OUTLINED void add_distinct(const Affine<F> &b, F &rise, F &run) {
        rise = y - b.y * z;
        run = x - b.x * z;
        const F run2 = run.squared(), run3 = run * run2, g = x * run2;
        const F h = run3 + z * rise.squared() - g - g;
        x = run * h;
        y = reduce(wide(rise, g - h) - wide(run3, y));
        z = z * run3;
    }
};

// (x/zz, y/zzz), with zz³ = zzz², which adds an affine point in the fewest products.
template <class F>
struct Xyzz {
    F x, y, zz, zzz;

    // Adds a point that is neither this one, its negative nor the identity.
    PFE_INLINE void add_distinct(const Affine<F> &b) {
        const F run = b.x * zz - x, rise = b.y * zzz - y;
        const F run2 = run.squared(), run3 = run * run2, g = x * run2;
        x = rise.squared() - run3 - g - g;
        y = reduce(wide(rise, g - x) - wide(y, run3));
        zz = zz * run2;
        zzz = zzz * run3;
    }

    PFE_INLINE Projective<F> projective() const { return {x * zzz, y * zz, zz * zzz}; }
};

// Sums are kept as a Sum, which start() makes of an element.
template <class T>
struct Law;

template <class F>
struct Law<Affine<F>> {
    using T = Affine<F>;
    using Sum = Projective<F>;

    static PFE_INLINE T identity() { return {}; }
    static PFE_INLINE T negate(const T &a) { return {a.x, -a.y}; }
    static PFE_INLINE Sum add(const Sum &a, const Sum &b) { return a + b; }
    static PFE_INLINE Sum twice(const Sum &a) { return a.doubled(); }

    static PFE_OUTLINED Sum start(const T &a) {
        Sum out{a.x, a.y, F::one()};
        replace_when(when_equal(a, T{}), out, Sum{{}, F::one(), {}});
        return out;
    }
};

template <class C>
struct Law<Fp12<C>> {
    using Sum = Fp12<C>;

    static PFE_INLINE Sum identity() { return Sum::one(); }
    static PFE_INLINE Sum negate(const Sum &a) { return a.conjugate(); }
    static PFE_INLINE Sum add(const Sum &a, const Sum &b) { return a * b; }
    static PFE_INLINE Sum twice(const Sum &a) { return a.cyclotomic_square(); }
    static PFE_INLINE Sum start(const Sum &a) { return a; }
};

template <class C>
struct Law<Scalar<C>> {
    using Sum = Scalar<C>;

    static PFE_INLINE Sum identity() { return {}; }
    static PFE_INLINE Sum negate(const Sum &a) { return -a; }
    static PFE_INLINE Sum add(const Sum &a, const Sum &b) { return a + b; }
    static PFE_INLINE Sum twice(const Sum &a) { return a + a; }
    static PFE_INLINE Sum start(const Sum &a) { return a; }
};

template <class T>
using SumOf = typename Law<T>::Sum;

template <class T>
PFE_INLINE Word when_identity(const T &a) {
    return when_equal(a, Law<T>::identity());
}

// k·a, in a time that depends on k.
template <class T>
PFE_OUTLINED SumOf<T> public_multiple(const SumOf<T> &a, uint64_t k) {
    if (k == 0)
        return Law<T>::start(Law<T>::identity());
    int bit = 63;
    while (!(k >> bit))
        bit--;
    SumOf<T> out = a;
    PFE_ROLLED
    while (bit-- > 0) {
        out = Law<T>::twice(out);
        if (k >> bit & 1)
            out = Law<T>::add(out, a);
    }
    return out;
}

// The Frobenius map, carried over to the twist. On G2 it multiplies by p.
template <class C>
PFE_OUTLINED Projective<Fp2<C>> frobenius_on_twist(const G2<C> &q) {
    constexpr Fp2<C> w = Fp2<C>::constant(C::FROBENIUS[0], C::FROBENIUS[1]);
    const Fp2<C> w2 = w.squared(), w3 = w2 * w, x = q.x.conjugate(), y = q.y.conjugate();
    if constexpr (C::IS_BN)
        return {x * w2, y * w3, Fp2<C>::one()};
    else // an M-type twist divides by those factors instead
        return {x * w, y, w3};
}

} // namespace pfe
