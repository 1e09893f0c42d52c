// The compressed squarings of blst/final_exponentiation.hpp, for one element, spread over four
// lanes.
#pragma once

#include "field.hpp"

namespace pfe::lanes {

// Lane i of every four takes the value of the lane that the ith argument names.
template <int A, int B, int C, int D, class F>
Fp2<F> permuted(const Fp2<F> &a) {
    Fp2<F> out;
    auto work = [](Fp<F> &to, const Fp<F> &from) {
        for (int k = 0; k < F::N; k++)
            to.set(k, F::Lane::template permute<A, B, C, D>(from[k]));
        to.set(BOUND, F::Lane::Bound::either(from[BOUND], from[BOUND]));
    };
    each_part(work, out, a);
    return out;
}

/* The lanes hold b0, b1, c0 and c1. In Fp4, (x + y·s)² is p - q - ξ·q + 2q·s, with
 * p = (x + y)·(x + ξ·y) and q = x·y. So the four products are one for each lane.
 */
template <class F>
void square_compressed(void *element, size_t times) {
    constexpr size_t SIZE = 2 * F::Curve::FIELD_BYTES;
    const Places<F> at = places<F>(
        0, F::Lane::COUNT, [&](size_t i) { return static_cast<char *>(element) + i % 4 * SIZE; });
    auto lanes_of = [](unsigned pattern) {
        typename F::Vector mask;
        for (int i = 0; i < F::Lane::COUNT; i++)
            mask[i] = 0 - uint64_t(pattern >> i % 4 & 1);
        return mask;
    };
    const auto odd = lanes_of(0b1010), first = lanes_of(0b0001), outer = lanes_of(0b1001);
    Fp2<F> state;
    load(state, at);
    while (times-- > 0) {
        const Fp2<F> other = permuted<1, 0, 3, 2>(state);
        const Fp2<F> products =
            choose(odd, state, state + other) * choose(odd, other, state + times_xi(other));
        const Fp2<F> p = permuted<2, 2, 0, 0>(products), q = permuted<3, 3, 1, 1>(products);
        const auto low = scaled<3>(p - q - times_xi(q)) - scaled<2>(state);
        const auto high = scaled<6>(choose(first, times_xi(q), q)) + scaled<2>(state);
        tidy(state, choose(outer, high, low));
    }
    store(at, 0, state);
}

} // namespace pfe::lanes
