// Every kernel, for one curve and one lane.
#pragma once

#include "final_exponentiation.hpp"
#include "miller.hpp"
#include "roots.hpp"
#include "sums.hpp"
#include "walk.hpp"

namespace pfe::lanes {

template <class C, class Lane>
constexpr Kernels kernels_for() {
    using F = LimbField<C, Lane>;
    static_assert(Lane::COUNT <= host::MOST_LANES);
    return {Lane::NAME,
            Lane::COUNT,
            2 * STEPS<C>.size() * PACKED_BYTES<F>,
            MERGED_TERMS<C> * PACKED_BYTES<F>,
            add_points<Fp<F>>,
            add_points<Fp2<F>>,
            prepare<F>,
            miller<F>,
            final_exponentiations<F>,
            inverse_roots<F>,
            walk<F>};
}

} // namespace pfe::lanes
