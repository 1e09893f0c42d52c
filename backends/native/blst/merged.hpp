/* Several steps of the Miller loop merged into one polynomial on the twist.
 *
 * A block of steps starts at the running point T, with h = X - x_T. A doubling at R sets
 * h ← h²·tangent/(X - x_R)², and an addition h ← h·chord/(X - x_R). The divisions are exact, and h
 * differs from the product of the block's lines by vertical lines alone, which the final
 * exponentiation removes.
 *
 * The monomials XⁱYʲ with j <= 1 have the weights 2i + 3j = 0, 2, 3, 4, ..., one each. At
 * (X, Y) = (x·w², y·w³), that of weight k is an element of Fp times w^k. So a block costs two Fp
 * products a term and one Fp12 product, in place of a sparse product for each step.
 */
#pragma once

#include "lines.hpp"

namespace pfe {

struct Block {
    size_t end;    // the step after its last
    size_t weight; // of its top term, which is also its number of terms
    size_t first;  // where its coefficients start
};

// Three doublings and then blocks of four, which puts most additions last, where they cost least.
constexpr size_t BLOCK_COUNT = 16;
constexpr std::array<Block, BLOCK_COUNT> BLOCKS = [] {
    std::array<Block, BLOCK_COUNT> blocks{};
    size_t step = 0, first = 0;
    for (size_t b = 0; b < BLOCK_COUNT; b++) {
        size_t weight = 2;
        for (size_t left = b ? 4 : 3; step < STEPS && (left || STEP_ADDS[step]); step++) {
            weight = STEP_ADDS[step] ? weight + 1 : 2 * weight - 1;
            left -= !STEP_ADDS[step];
        }
        blocks[b] = {step, weight, first};
        first += weight;
    }
    return blocks;
}();
static_assert(BLOCKS.back().end == STEPS);

constexpr size_t MOST_WEIGHT = [] {
    size_t most = 0;
    for (const Block &block : BLOCKS)
        most = block.weight > most ? block.weight : most;
    return most;
}();

// Each block's coefficients by weight, leaving out weight 1, with w⁶ = ξ folded in.
using Merged = std::array<Fp2, BLOCKS.back().first + BLOCKS.back().weight>;

// A point of G1, as its monomials by weight.
struct Monomials {
    Fp of_weight[MOST_WEIGHT + 1];

    explicit Monomials(const G1 &p) {
        of_weight[2] = p.x;
        of_weight[3] = p.y;
        for (size_t k = 4; k <= MOST_WEIGHT; k++)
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

} // namespace pfe
