// From sums back to elements. A point needs an inversion for that, which several points share.
#pragma once

#include "dispatch.hpp"

namespace pfe {

/* FinishSums: element first + i of out comes from sums[i·stride], for i < count.
 *
 * Work:   a thread takes every `threads`th sum, and inverts the product of their z's (Montgomery,
 *         1987). Each running product waits in the x of its result.
 * Edges:  the identity's z counts as 1, and its result is cleared.
 * Timing: constant.
 */
template <class T>
struct FinishSums {
    pfe_array out;
    const SumOf<T> *sums;
    size_t first, count, stride, threads;

    PFE_SHARED void operator()(size_t i) const {
        using F = typename T::Coordinate;
        auto z_of = [&](size_t index) {
            F z = sums[index * stride].z;
            replace_when(when_equal(z, F{}), z, F::one());
            return z;
        };
        F product = F::one();
        PFE_ROLLED
        for (; i < count; i += threads) {
            element_of<T>(out, first + i).x = product;
            product = product * z_of(i);
        }
        product = product.inverse();
        PFE_ROLLED
        while (i >= threads) {
            i -= threads;
            const SumOf<T> &sum = sums[i * stride];
            T &result = element_of<T>(out, first + i);
            F scale = result.x * product;
            replace_when(when_equal(sum.z, F{}), scale, F{});
            result = {sum.x * scale, sum.y * scale};
            product = product * z_of(i);
        }
    }
};

template <class T>
void finish_points(pfe_call *call, const pfe_array &out, size_t first, size_t count,
                   const SumOf<T> *sums, size_t stride) {
    constexpr size_t MOST_SHARING = 32;
    const size_t sharing = std::clamp<size_t>(divide_up(count, width(call)), 1, MOST_SHARING);
    const size_t threads = divide_up(count, sharing);
    launch(call, threads, INVERSE_COST + sharing * SUM_COST<T> / 2,
           FinishSums<T>{out, sums, first, count, stride, threads});
}

template <class T, class Formula>
struct StoreSums {
    Formula formula;
    pfe_array out;
    SumOf<T> *sums;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        if constexpr (is_point<T>)
            sums[i] = formula(first + i);
        else
            element_of<T>(out, i) = formula(i);
    }
};

// Element i of out is formula(i), which gives a sum and takes so many field products.
template <class T, class Formula>
void each_sum(pfe_call *call, const pfe_array &out, size_t cost, const Formula &formula) {
    if constexpr (is_point<T>)
        in_tiles(call, elements(out), sizeof(SumOf<T>), [&](size_t first, size_t count) {
            const Buffer<SumOf<T>> sums(count);
            launch(call, count, cost, StoreSums<T, Formula>{formula, out, sums.get(), first});
            finish_points<T>(call, out, first, count, sums.get(), 1);
        });
    else
        launch(call, elements(out), cost, StoreSums<T, Formula>{formula, out, nullptr, 0});
}

} // namespace pfe
