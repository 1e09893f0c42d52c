/* Every kernel, for one curve and one lane.
 *
 * A lane's file is compiled for its instructions, with PFE_CURVE as the library's curve. Nothing in
 * it may run before the choice, so it defines only constants. It is linked after all files that
 * need fewer instructions, so that its copy of a shared inline function never replaces theirs.
 */
#pragma once

#include "compressed.hpp"
#include "fan.hpp"
#include "final_exponentiation.hpp"
#include "long_limbs.hpp"
#include "miller.hpp"
#include "multiples.hpp"
#include "roots.hpp"
#include "short_limbs.hpp"
#include "sums.hpp"
#include "walk.hpp"

namespace pfe::lanes {

template <class F>
constexpr Kernels kernels_for(const Kernels *narrower = nullptr) {
    using C = typename F::Curve;
    using Lane = typename F::Lane;
    static_assert(Lane::COUNT <= host::MOST_LANES);
    void (*compressed)(void *, size_t) = nullptr;
    if constexpr (!C::IS_BN)
        compressed = square_compressed<F>;
    return {Lane::NAME,
            Lane::COUNT,
            narrower,
            2 * STEPS<C>.size() * PACKED_BYTES<F>,
            MERGED_TERMS<C> * PACKED_BYTES<F>,
            {add_points<Fp<F>>, ladders<Fp<F>>, shared_ladders<Fp<F>>, window_sums<Fp<F>>},
            {add_points<Fp2<F>>, ladders<Fp2<F>>, shared_ladders<Fp2<F>>, window_sums<Fp2<F>>},
            prepare<F>,
            miller<F>,
            block_products<F>,
            final_exponentiations<F>,
            compressed,
            inverse_roots<F>,
            walk<F>,
            both_sides<F>};
}

} // namespace pfe::lanes
