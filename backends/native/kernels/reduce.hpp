// Sums along rows: each thread sums a piece of a row, and further launches sum the pieces.
#pragma once

#include "dispatch.hpp"

namespace pfe {

constexpr size_t FAN_IN = 8;

template <class T, class Terms>
struct SumPieces {
    Terms terms;
    SumOf<T> *sums;
    size_t first_row, length, pieces;

    PFE_SHARED void operator()(size_t i) const {
        const size_t piece = i % pieces;
        sums[i] = terms.sum(first_row + i / pieces, length * piece / pieces,
                            length * (piece + 1) / pieces);
    }
};

// Adds to every (FAN_IN·gap)th piece those that follow it at intervals of gap.
template <class T>
struct Fold {
    SumOf<T> *sums;
    size_t pieces, gap;

    PFE_SHARED size_t groups() const { return divide_up(pieces, FAN_IN * gap); }
    PFE_SHARED void operator()(size_t i) const {
        SumOf<T> *row = sums + i / groups() * pieces;
        const size_t first = i % groups() * FAN_IN * gap;
        for (size_t j = first + gap; j < smaller(pieces, first + FAN_IN * gap); j += gap)
            row[first] = Law<T>::add(row[first], row[j]);
    }
};

template <class T, class Terms>
struct FinishRows {
    pfe_array out;
    const SumOf<T> *sums;
    size_t first_row, pieces;

    PFE_SHARED void operator()(size_t i) const {
        element_of<T>(out, first_row + i) = Terms::finish(sums[i * pieces]);
    }
};

/* reduce_rows: element r of out = Terms::finish(terms.sum(r, 0, length)).
 *
 * Pieces are as long as they can be while there are enough to fill the engine, from Terms::LEAST to
 * Terms::MOST terms. Terms::COST is a term's, and Terms::FINISH_COST the last step's.
 */
template <class T, class Terms>
void reduce_rows(pfe_call *call, const pfe_array &out, size_t length, const Terms &terms) {
    const size_t wanted = divide_up(elements(out) * length, limits(call).width);
    const size_t piece = std::clamp(wanted, Terms::LEAST, Terms::MOST);
    const size_t pieces = std::max<size_t>(divide_up(length, piece), 1);
    in_tiles(call, elements(out), pieces * sizeof(SumOf<T>), [&](size_t first, size_t count) {
        const Buffer<SumOf<T>> sums(count * pieces);
        launch(call, count * pieces, divide_up(length, pieces) * Terms::COST,
               SumPieces<T, Terms>{terms, sums.get(), first, length, pieces});
        for (Fold<T> fold{sums.get(), pieces, 1}; fold.gap < pieces; fold.gap *= FAN_IN)
            launch(call, count * fold.groups(), FAN_IN * SUM_COST<T>, fold);
        launch(call, count, Terms::FINISH_COST,
               FinishRows<T, Terms>{out, sums.get(), first, pieces});
    });
}

} // namespace pfe
