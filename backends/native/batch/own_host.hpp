// The portable backend's host: arithmetic/ on BN254, under the names of blst/field.hpp and
// blst/elements.hpp.
#pragma once

#include "arithmetic/encoding.hpp"
#include "arithmetic/pairing.hpp"

namespace pfe::batch {

using Parameters = Bn254;
using Fp = pfe::Fp<Bn254>;
using Fp2 = pfe::Fp2<Bn254>;
using WideFp = Fp; // a CPU's products are reduced at once
using WideFp2 = Fp2;
using Scalar = pfe::Scalar<Bn254>;
using G1 = pfe::G1<Bn254>;
using G2 = pfe::G2<Bn254>;
using GT = pfe::GT<Bn254>;

template <class F>
F one() {
    return F::one();
}

template <class F>
void add(F &out, const F &a, const F &b) {
    out = a + b;
}

template <class F>
void sub(F &out, const F &a, const F &b) {
    out = a - b;
}

template <class F, class Factor>
void mul(F &out, const F &a, const Factor &b) {
    out = a * b;
}

template <class F>
void add_product(F &sum, const F &a, const F &b) {
    sum = sum + a * b;
}

template <class F>
void reduce(F &out, const F &a) {
    out = a;
}

template <class F>
void sqr(F &out, const F &a) {
    out = a.squared();
}

template <class F>
void triple(F &out, const F &a) {
    out = times<3>(a);
}

template <class F>
void invert(F &out, const F &a) {
    out = a.inverse();
}

template <class F>
void negate_if(Word bit, F &a) {
    replace_when(spread(bit), a, -a);
}

inline Fp2 triple(const Fp2 &a) { return times<3>(a); }
inline Fp2 times_xi(const Fp2 &a) { return a.times_xi(); }
inline void halve(Fp &a) { a = a * half<Bn254>(); }
inline void negate(GT &a) { a = a.conjugate(); }
inline void cyclotomic_square(GT &a) { a = a.cyclotomic_square(); }
inline Scalar::Plain plain(const Scalar &k) { return k.plain(); }
inline bool read_coordinate(Fp &out, const uint8_t *bytes) { return read(out, bytes); }

// The fewest Miller values that are finished sooner in lanes.
constexpr size_t LEAST_FOR_LANES = 1;
inline void finish_pairing(GT &value) { value = final_exponentiation(value); }

template <class Point>
struct Curve {
    using Field = typename Point::Coordinate;
    struct Jacobian : Projective<Field> { // in name only; it too starts as the identity
        Jacobian(const Projective<Field> &a = {{}, Field::one(), {}}) : Projective<Field>(a) {}
    };

    static const Point *generator() {
        static constexpr Point value = generator_of<Point>();
        return &value;
    }
    static void from_affine(Jacobian *out, const Point *a) { *out = Law<Point>::start(*a); }
    static void twice(Jacobian *out, const Jacobian *a) { *out = a->doubled(); }
    static void add_affine(Jacobian *out, const Jacobian *a, const Point *b) {
        *out = *a + Law<Point>::start(*b);
    }
    static Point affine(const Jacobian &a, const Field &inverse_z) {
        return {a.x * inverse_z, a.y * inverse_z};
    }
    static Field b() { return times_b(Field::one()); }
    static void compress(uint8_t *out, const Point *a) { encode(out, *a); }
    static pfe_status decode_unchecked(Point &out, const uint8_t *in) {
        return pfe::decode_unchecked(out, in);
    }
    static bool in_subgroup(const Point *a) { return pfe::in_subgroup(*a); }
};

} // namespace pfe::batch
