// Chooses the lanes. This file is compiled for any processor.
#include "kernels.hpp"

#include <cstdlib>
#include <string_view>

namespace pfe::lanes {

const Kernels *const chosen = []() -> const Kernels * {
#ifdef PFE_X86_LANES
    const char *setting = std::getenv("PFE_LANES");
    const std::string_view widest = setting ? setting : "";
    __builtin_cpu_init();
    if (widest == "none" || !__builtin_cpu_supports("avx2"))
        return nullptr;
    return widest == "avx2" || !__builtin_cpu_supports("avx512f") ? &AVX2 : &AVX512;
#else
    return nullptr;
#endif
}();

} // namespace pfe::lanes
