// Chooses the lanes. This file is compiled for any processor.
#include "kernels.hpp"

#include <cstdlib>
#include <string_view>

#ifdef PFE_X86_LANES
#include "common/x86_features.hpp"
#endif

namespace pfe::lanes {

const Kernels *const chosen = []() -> const Kernels * {
#ifdef PFE_X86_LANES
    const char *setting = std::getenv("PFE_LANES");
    const std::string_view widest = setting ? setting : "";
    const X86Features has = x86_features();
    if (widest == "none" || !has.avx2)
        return nullptr;
    if (widest == "avx2" || !has.avx512)
        return &AVX2;
#ifdef PFE_BLST_HOST
    if (widest != "avx512" && has.ifma)
        return &IFMA;
#endif
    return &AVX512;
#else
    return nullptr;
#endif
}();

// Zen 1 splits a vector in two, and the Skylake cores without AVX-512 multiply words very fast.
// Our own host is slower than the lanes everywhere.
#if defined(PFE_X86_LANES) && defined(PFE_BLST_HOST)
static const bool is_left_to_us = !std::getenv("PFE_LANES") || !*std::getenv("PFE_LANES");
const bool host_tower_faster = is_left_to_us && __builtin_cpu_is("znver1");
const bool host_points_faster = host_tower_faster || (is_left_to_us && __builtin_cpu_is("skylake"));
#else
const bool host_tower_faster = false, host_points_faster = false;
#endif

} // namespace pfe::lanes
