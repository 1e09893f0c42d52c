// On a CPU with lanes, the portable backend hands its long work on BN254 over to batch/.
#pragma once

#include "batch/batch.hpp"

#ifdef PFE_OWN_HOST
#include "lanes/kernels.hpp"
#endif

namespace pfe {

// The other engines are not linked with batch/, so their calls to it must be compiled away.
#ifdef PFE_OWN_HOST
inline const char *lanes_for(pfe_curve curve) {
    return curve == PFE_BN254 && lanes::chosen ? lanes::chosen->name : nullptr;
}
#define PFE_HAND_OVER(curve, condition, call)                                                      \
    if (lanes_for(curve) && (condition))                                                           \
    return batch::call
#else
inline const char *lanes_for(pfe_curve) { return nullptr; }
#define PFE_HAND_OVER(curve, condition, call) (void)(curve)
#endif

inline bool are_points(pfe_kind kind) { return kind == PFE_G1 || kind == PFE_G2; }

} // namespace pfe
