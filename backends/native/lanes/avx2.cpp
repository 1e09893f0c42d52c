// The one file that is compiled for AVX2. See all.hpp.
#include "avx2.hpp"
#include "all.hpp"

constexpr pfe::lanes::Kernels pfe::lanes::AVX2 = kernels_for<ShortLimbs<PFE_CURVE, Avx2>>();
