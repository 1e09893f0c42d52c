// The tables of points that are prepared for pairing: their lines, or their merged steps.
#pragma once

#include "arithmetic/merging.hpp"
#include "arithmetic/pairing.hpp"
#include "dispatch.hpp"

namespace pfe {

template <class C>
constexpr size_t LINE_COUNT = Schedule<C>::length();

// About how many field products a pair takes.
constexpr size_t PAIR_COST = 6000;

template <class C>
PFE_SHARED MonicLine<C> *lines_of(const pfe_array &q, const G2<C> &point) {
    return static_cast<MonicLine<C> *>(q.tables) +
           (&point - static_cast<G2<C> *>(q.data)) * LINE_COUNT<C>;
}

template <class C>
PFE_SHARED Fp2<C> *merged_of(const pfe_array &q, const G2<C> &point) {
    return static_cast<Fp2<C> *>(q.tables) +
           (&point - static_cast<G2<C> *>(q.data)) * MERGED_TERMS<C>;
}

// A point of G1, as its monomials of the weights 2 to 7: x, y, x², xy, x³ and x²y.
template <class C>
struct Monomials {
    Fp<C> first[6];

    PFE_INLINE const Fp<C> &of_weight(size_t k) const { return first[k - 2]; }

    PFE_SHARED void set(const G1<C> &p) {
        first[0] = p.x, first[1] = p.y;
        PFE_ROLLED
        for (size_t i = 2; i < 6; i++)
            first[i] = first[i - 2] * p.x;
    }
};

// The terms of the weights k, k + 6, ... go with one power of w, and are summed by Horner's rule in
// x³. That takes two products a term, as a table of all monomials would, and far less stack.
template <class C>
PFE_OUTLINED void evaluate(Fp12<C> &out, const Fp2<C> *merged, const Block &block,
                           const Monomials<C> &p) {
    PFE_ROLLED
    for (size_t least = 2; least < 8; least++) {
        Fp2<C> sum{};
        PFE_ROLLED
        for (size_t terms = (block.weight + 6 - least) / 6; terms-- > 0;)
            sum =
                (sum + merged[block.place_of(least + 6 * terms)]) * p.of_weight(terms ? 6 : least);
        out.at(power_of_w<C>(least)) = sum;
    }
    out.at(0) = out.at(0) + merged[block.place_of(0)];
}

} // namespace pfe
