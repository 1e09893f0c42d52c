// From a call's curve and an array's kind to types.
#pragma once

#include "arithmetic/groups.hpp"
#include "batches.hpp"
#include "engines/engine.hpp"

namespace pfe {

template <class Work>
auto for_curve(pfe_curve curve, Work work) {
    return curve == PFE_BN254 ? work(Bn254{}) : work(Bls12381{});
}

template <class Work>
auto for_kind(pfe_curve curve, pfe_kind kind, Work work) {
    return for_curve(curve, [&](auto c) {
        using C = decltype(c);
        return kind == PFE_G1   ? work(G1<C>{})
               : kind == PFE_G2 ? work(G2<C>{})
               : kind == PFE_GT ? work(GT<C>{})
                                : work(Scalar<C>{});
    });
}

template <class Work>
pfe_status with_curve(pfe_call *call, Work work) {
    return guarded(call, [&] { for_curve(call->curve, work); });
}

template <class Work>
pfe_status with_kind(pfe_call *call, pfe_kind kind, Work work) {
    return guarded(call, [&] { for_kind(call->curve, kind, work); });
}

// About how many field products a sum of two elements takes, and an inversion.
template <class T>
constexpr size_t SUM_COST = is_scalar<T> ? 1 : 6 * sizeof(T) / sizeof(Fp<typename T::Curve>);
constexpr size_t INVERSE_COST = 50;
constexpr size_t LONGEST_COST = 1 << 16; // that a plan should give one thread

constexpr int MOST_WINDOW = 6;

// For the forms LINES and MERGED.
size_t pairing_table_size(pfe_curve curve, int form);
pfe_status prepare_for_pairing(pfe_call *call, const pfe_array &points);

} // namespace pfe
