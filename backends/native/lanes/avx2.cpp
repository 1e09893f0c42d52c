/* The one file that is compiled for AVX2. PFE_CURVE names the library's curve.
 *
 * Nothing here may run before the choice, so there are only constants at this level. It is linked
 * last, so that its copy of a shared inline function never replaces another file's.
 */
#include "avx2.hpp"
#include "all.hpp"

namespace pfe::lanes {

constexpr Kernels AVX2 = kernels_for<PFE_CURVE, Avx2>();

} // namespace pfe::lanes
