// The recurrence of batch/walk.hpp. Of n lanes, each takes every nth term.
#pragma once

#include "field.hpp"

#include <cstring>

namespace pfe::lanes {

template <class F>
void walk(uint64_t *fingerprints, size_t count, void *terms, const void *factors) {
    constexpr size_t LANES = F::Lane::COUNT, SIZE = 2 * F::Curve::FIELD_BYTES;
    auto factor = [&](size_t i) {
        return everywhere<Fp2<F>>(static_cast<const char *>(factors) + i * SIZE);
    };
    const Fp2<F> centre = factor(0), inner = factor(1), outer = factor(2);
    const Places<F> at =
        places<F>(0, LANES, [&](size_t i) { return static_cast<char *>(terms) + i * SIZE; });
    Fp2<F> history[6];
    for (int i = 0; i < 6; i++)
        load(history[i], at, i * LANES);
    for (size_t taken = 0; taken < count / LANES; taken++) {
        auto back = [&](size_t steps) -> Fp2<F> & { return history[(taken + 6 - steps) % 6]; };
        Fp2<F> sum, &t = back(6);
        reduce(sum, wide(centre, back(3)) + wide(inner, back(2) + back(4)) +
                        wide(outer, back(1) + back(5)));
        tidy(t, sum - t);
        typename F::Words words;
        F::to_words(words, t.re.words);
        std::memcpy(fingerprints + taken * LANES, words, sizeof words[0]);
    }
    for (int i = 0; i < 6; i++)
        store(at, i * LANES, history[i]);
}

} // namespace pfe::lanes
