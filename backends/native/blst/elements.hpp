// The four kinds of element, and the operations on one element that all of them have.
#pragma once

#include "common/interface.hpp"
#include "field.hpp"

#include <type_traits>

namespace pfe {

using Scalar = blst_fr;
using G1 = blst_p1_affine; // the identity is (0, 0), in both groups
using G2 = blst_p2_affine;
using GT = Fp12;

template <class Point>
struct Curve;

template <>
struct Curve<G1> {
    using Field = Fp;
    using Jacobian = blst_p1;
    static constexpr auto generator = blst_p1_affine_generator;
    static constexpr auto from_affine = blst_p1_from_affine;
    static constexpr auto twice = blst_p1_double;
    static constexpr auto add_affine = blst_p1_add_or_double_affine;
    // Unlike blst_p1_mult, signing has no branch on a zero scalar. Its result has Z = 1 or 0.
    static constexpr auto multiply = blst_sign_pk_in_g2;
    static constexpr auto compress = blst_p1_affine_compress;
    static constexpr auto uncompress = blst_p1_uncompress;
    static constexpr auto in_subgroup = blst_p1_affine_in_g1;
};

template <>
struct Curve<G2> {
    using Field = Fp2;
    using Jacobian = blst_p2;
    static constexpr auto generator = blst_p2_affine_generator;
    static constexpr auto from_affine = blst_p2_from_affine;
    static constexpr auto twice = blst_p2_double;
    static constexpr auto add_affine = blst_p2_add_or_double_affine;
    static constexpr auto multiply = blst_sign_pk_in_g1;
    static constexpr auto compress = blst_p2_affine_compress;
    static constexpr auto uncompress = blst_p2_uncompress;
    static constexpr auto in_subgroup = blst_p2_affine_in_g2;
};

template <class T>
constexpr bool is_point = std::is_same_v<T, G1> || std::is_same_v<T, G2>;

template <class T>
T identity() {
    if constexpr (std::is_same_v<T, GT>)
        return one<GT>();
    else
        return T{};
}

template <class T>
Mask is_identity(const T &a) {
    return mask_if_equal(a, identity<T>());
}

inline void negate(Scalar &a) { blst_fr_cneg(&a, &a, true); }
inline void negate(G1 &a) { negate_if(1, a.y); }
inline void negate(G2 &a) { negate_if(1, a.y); }
inline void negate(GT &a) { blst_fp12_conjugate(&a); }

inline unsigned bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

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

} // namespace pfe
