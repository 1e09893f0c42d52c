// The one file that is compiled for AVX-512 IFMA. See all.hpp.
#include "ifma.hpp"
#include "all.hpp"

namespace pfe::lanes {

constexpr Kernels HALF_IFMA = kernels_for<LongLimbs<PFE_CURVE, HalfIfma>>();
constexpr Kernels IFMA = kernels_for<LongLimbs<PFE_CURVE, Ifma>>(&HALF_IFMA);

} // namespace pfe::lanes
