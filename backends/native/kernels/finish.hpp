// From sums back to elements. A point needs an inversion for that, which several points share.
#pragma once

#include "arithmetic/batch_inverse.hpp"
#include "dispatch.hpp"

namespace pfe {

/* FinishSums: element first + i of out comes from sums[i·stride], for i < count.
 *
 * Work:   a thread takes every `threads`th sum, and inverts their z's together. The running
 *         products wait in the x of the results.
 * Edges:  the identity becomes (0, 0, 1).
 * Timing: constant.
 */
template <class T>
struct FinishSums {
    using F = typename T::Coordinate;
    pfe_array out;
    SumOf<T> *sums;
    size_t first, count, stride, threads;

    struct Denominators {
        SumOf<T> *sums;
        size_t stride;
        PFE_SHARED F &operator[](size_t k) const { return sums[k * stride].z; }
    };
    struct Products {
        const pfe_array &out;
        size_t first, stride;
        PFE_SHARED F &operator[](size_t k) const {
            return element_of<T>(out, first + k * stride).x;
        }
    };
    static PFE_SHARED void product(F &to, const F &a, const F &b) { to = a * b; }
    static PFE_SHARED void inverse(F &to, const F &a) { to = a.inverse(); }

    PFE_SHARED void operator()(size_t thread) const {
        PFE_ROLLED
        for (size_t i = thread; i < count; i += threads) {
            SumOf<T> &sum = sums[i * stride];
            replace_when(when_equal(sum.z, F{}), sum, {{}, {}, F::one()});
        }
        invert_all<FinishSums>(Denominators{sums + thread * stride, threads * stride},
                               divide_up(count - thread, threads),
                               Products{out, first + thread, threads});
        PFE_ROLLED
        for (size_t i = thread; i < count; i += threads) {
            const SumOf<T> &sum = sums[i * stride];
            element_of<T>(out, first + i) = {sum.x * sum.z, sum.y * sum.z};
        }
    }
};

template <class T>
void finish_points(pfe_call *call, const pfe_array &out, size_t first, size_t count, SumOf<T> *sums,
                   size_t stride) {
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
