// The fingerprints of batch/fan.hpp, a pair of points to each lane. All of it is public.
#pragma once

#include "field.hpp"

namespace pfe::lanes {

template <class F>
void both_sides(const Sides *pairs, size_t count) {
    constexpr size_t LANES = F::Lane::COUNT;
    const size_t bundles = divide_up(count, LANES);
    auto coordinate = [&](size_t bundle, const void *Sides::*point, int index) {
        Fp<F> out;
        load(out, places<F>(bundle * LANES, count, [&](size_t i) { return pairs[i].*point; }),
             index);
        return out;
    };
    const std::unique_ptr<Fp<F>[]> both_x(new Fp<F>[bundles]);
    Divider<Fp<F>> slopes(bundles);
    for (size_t b = 0; b < bundles; b++) {
        const Fp<F> px = coordinate(b, &Sides::p, 0), qx = coordinate(b, &Sides::q, 0);
        both_x[b] = px + qx;
        slopes.set(b, qx - px);
    }
    slopes.invert(bundles);
    for (size_t b = 0; b < bundles; b++) {
        auto write = [&](uint64_t *Sides::*to, const Fp<F> &rise) {
            const Fp<F> x = tidied(squared(slopes.quotient(rise, b)) - both_x[b]);
            typename F::Words words;
            F::to_words(words, x.words);
            for (size_t i = b * LANES; i < smaller((b + 1) * LANES, count); i++)
                *(pairs[i].*to) = words[0][i % LANES];
        };
        const Fp<F> py = coordinate(b, &Sides::p, 1), qy = coordinate(b, &Sides::q, 1);
        write(&Sides::of_sum, qy - py);
        write(&Sides::of_difference, qy + py);
    }
}

} // namespace pfe::lanes
