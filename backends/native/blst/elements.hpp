// The four kinds of element, and the operations on one element that all of them have.
#pragma once

#include "common/interface.hpp"
#include "field.hpp"

#include <type_traits>

namespace pfe::batch {

using Scalar = blst_fr;
using G1 = blst_p1_affine; // the identity is (0, 0), in both groups
using G2 = blst_p2_affine;
using GT = Fp12;

// What the two groups have in common.
template <class Point, class Jacobian, auto uncompress>
struct Coordinates {
    using Field = decltype(Point::x);

    static Point affine(const Jacobian &a, const Field &inverse_z) {
        Point out;
        Field power;
        sqr(power, inverse_z);
        mul(out.x, a.x, power);
        mul(power, power, inverse_z);
        mul(out.y, a.y, power);
        return out;
    }

    // Of the curve y² = x³ + b.
    static Field b() {
        Field out = one<Field>();
        add(out, out, out);
        add(out, out, out);
        if constexpr (std::is_same_v<Field, Fp2>)
            times_xi(out, out);
        return out;
    }

    // It may give a point outside the subgroup.
    static pfe_status decode_unchecked(Point &out, const uint8_t *bytes) {
        switch (uncompress(&out, bytes)) {
        case BLST_SUCCESS:
            return PFE_OK;
        case BLST_POINT_NOT_ON_CURVE:
            return PFE_OFF_CURVE;
        case BLST_POINT_NOT_IN_GROUP:
            return PFE_OFF_SUBGROUP;
        default:
            return PFE_BAD_ENCODING;
        }
    }
};

template <class Point>
struct Curve;

template <>
struct Curve<G1> : Coordinates<G1, blst_p1, blst_p1_uncompress> {
    using Jacobian = blst_p1;
    static constexpr auto generator = blst_p1_affine_generator;
    static constexpr auto from_affine = blst_p1_from_affine;
    static constexpr auto twice = blst_p1_double;
    static constexpr auto add_affine = blst_p1_add_or_double_affine;
    // Unlike blst_p1_mult, signing has no branch on a zero scalar. Its result has Z = 1 or 0.
    static constexpr auto multiply = blst_sign_pk_in_g2;
    static constexpr auto compress = blst_p1_affine_compress;
    static constexpr auto in_subgroup = blst_p1_affine_in_g1;
};

template <>
struct Curve<G2> : Coordinates<G2, blst_p2, blst_p2_uncompress> {
    using Jacobian = blst_p2;
    static constexpr auto generator = blst_p2_affine_generator;
    static constexpr auto from_affine = blst_p2_from_affine;
    static constexpr auto twice = blst_p2_double;
    static constexpr auto add_affine = blst_p2_add_or_double_affine;
    static constexpr auto multiply = blst_sign_pk_in_g1;
    static constexpr auto compress = blst_p2_affine_compress;
    static constexpr auto in_subgroup = blst_p2_affine_in_g2;
};

inline void negate(Scalar &a) { blst_fr_cneg(&a, &a, true); }
inline void negate(GT &a) { blst_fp12_conjugate(&a); }

inline Number<4> plain(const Scalar &k) {
    Number<4> out;
    blst_uint64_from_fr(reinterpret_cast<uint64_t *>(out.w), &k);
    return out;
}

// The fewest Miller values that are finished sooner in lanes.
constexpr size_t LEAST_FOR_LANES = 3;
void finish_pairing(GT &value);

// Calls work with a value of the type that stands for the kind.
template <class Work>
auto with_kind(pfe_kind kind, Work work) {
    switch (kind) {
    case PFE_G1:
        return work(G1{});
    case PFE_G2:
        return work(G2{});
    case PFE_GT:
        return work(GT{});
    default:
        return work(Scalar{});
    }
}

// How many cheap operations, such as a copy or a sum of scalars, are worth a thread.
constexpr size_t CHEAP_GRAIN = 16384;

} // namespace pfe::batch
