// The tables of arithmetic/merging.hpp, and their value at a point.
#pragma once

#include "lines.hpp"

namespace pfe::batch {

using Merged = std::array<Fp2, MERGED_TERMS<Bls12381>>;

// A point of G1, as its monomials by weight.
struct Monomials {
    Fp of_weight[MOST_WEIGHT<Bls12381> + 1];

    explicit Monomials(const G1 &p) {
        of_weight[2] = p.x;
        of_weight[3] = p.y;
        for (size_t k = 4; k <= MOST_WEIGHT<Bls12381>; k++)
            mul(of_weight[k], of_weight[k - 2], p.x);
    }
};

inline void evaluate(Fp12 &out, const Merged &merged, const Block &block, const Monomials &p) {
    const Fp2 *coefficients = &merged[block.first];
    for (size_t slot = 0; slot < 6; slot++) {
        size_t k = slot < 2 ? slot + 6 : slot;
        WideFp2 sum;
        mul(sum, coefficients[k - 1], p.of_weight[k]);
        while ((k += 6) <= block.weight)
            add_product(sum, coefficients[k - 1], p.of_weight[k]);
        reduce(out.fp6[slot % 2].fp2[slot / 2], sum);
    }
    add(out.fp6[0].fp2[0], out.fp6[0].fp2[0], coefficients[0]);
}

} // namespace pfe::batch
