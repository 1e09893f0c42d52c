// Chooses the lanes. This file is compiled for any processor.
#include "kernels.hpp"

#include <cstdlib>
#include <cstring>

namespace pfe::lanes {

const Kernels *const chosen = []() -> const Kernels * {
    const char *refused = std::getenv("PFE_NO_LANES");
    if (refused && *refused && std::strcmp(refused, "0") != 0)
        return nullptr;
#ifdef PFE_WITH_AVX2
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2"))
        return &AVX2;
#endif
    return nullptr;
}();

} // namespace pfe::lanes
