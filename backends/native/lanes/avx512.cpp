// The one file that is compiled for AVX-512. See all.hpp.
#include "avx512.hpp"
#include "all.hpp"

constexpr pfe::lanes::Kernels pfe::lanes::AVX512 =
    kernels_for<ShortLimbs<PFE_CURVE, Avx512>>(&AVX2);
