// Sums along rows: each thread sums a piece of a row, and further launches sum the pieces.
#pragma once

#include "finish.hpp"

namespace pfe {

// Neighbouring threads take the same piece of different rows. What the rows have in common, such as
// a key, is then read once for all of them, and they take the same branches.
template <class T, class Terms>
struct SumPieces {
    Terms terms;
    SumOf<T> *sums;
    size_t first_row, row_count, length, pieces;

    PFE_SHARED void operator()(size_t i) const {
        const size_t row = i % row_count, piece = i / row_count;
        sums[row * pieces + piece] =
            terms.sum(first_row + row, length * piece / pieces, length * (piece + 1) / pieces);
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

// Threads run in waves of the engine's width, and a wave takes as long whether it is full or not.
// So: the fewest waves that pieces of `most` terms allow, and then the shortest pieces that fit
// them.
inline size_t piece_length(size_t rows, size_t length, size_t least, size_t most, size_t width) {
    const size_t waves = divide_up(rows * divide_up(length, most), width);
    const size_t pieces = std::max<size_t>(waves * width / std::max<size_t>(rows, 1), 1);
    return std::max(divide_up(length, pieces), std::min(least, most));
}

/* reduce_rows: element r of out is terms.sum(r, 0, length), after Terms::finish unless a point.
 *
 * A piece has from Terms::LEAST to terms.most terms. terms.cost is a term's, and terms.finish_cost
 * the last step's.
 */
template <class T, class Terms>
void reduce_rows(pfe_call *call, const pfe_array &out, size_t length, const Terms &terms) {
    const size_t piece = piece_length(elements(out), length, Terms::LEAST, terms.most, width(call));
    const size_t pieces = std::max<size_t>(divide_up(length, piece), 1);
    in_tiles(call, elements(out), pieces * sizeof(SumOf<T>), [&](size_t first, size_t count) {
        const Buffer<SumOf<T>> sums(count * pieces);
        launch(call, count * pieces, divide_up(length, pieces) * terms.cost,
               SumPieces<T, Terms>{terms, sums.get(), first, count, length, pieces});
        for (Fold<T> fold{sums.get(), pieces, 1}; fold.gap < pieces; fold.gap *= FAN_IN)
            launch(call, count * fold.groups(), FAN_IN * SUM_COST<T>, fold);
        if constexpr (is_point<T>)
            finish_points<T>(call, out, first, count, sums.get(), pieces);
        else
            launch(call, count, terms.finish_cost,
                   FinishRows<T, Terms>{out, sums.get(), first, pieces});
    });
}

} // namespace pfe
