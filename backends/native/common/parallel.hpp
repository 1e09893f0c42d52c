// Spreads a call over threads. They are started for the call and joined before it returns, so that
// nothing is left to go wrong after a fork.
#pragma once

#include "interface.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <new>
#include <thread>
#include <vector>

namespace pfe {

inline bool cancelled(const pfe_call *call) {
    return __atomic_load_n(&call->cancelled, __ATOMIC_RELAXED);
}

// Calls work(begin, end) on pieces of [0, total), each at most `grain` long, lowest first.
// A piece should take between a tenth of a millisecond and a tenth of a second.
template <class Work>
pfe_status parallel(pfe_call *call, size_t total, size_t grain, Work work) {
    grain = std::max<size_t>(grain, 1);
    const size_t pieces = divide_up(total, grain);
    std::atomic<size_t> next{0};
    std::atomic<bool> out_of_memory{false};
    auto worker = [&] {
        try {
            for (size_t i; !cancelled(call) && !out_of_memory && (i = next++) < pieces;)
                work(i * grain, std::min(total, (i + 1) * grain));
        } catch (const std::bad_alloc &) {
            out_of_memory = true;
        }
    };
    std::vector<std::thread> helpers;
    try {
        for (size_t i = 1; i < std::min<size_t>(call->threads, pieces); i++)
            helpers.emplace_back(worker);
    } catch (const std::exception &) {
        // The threads that did start share the work.
    }
    worker();
    for (auto &helper : helpers)
        helper.join();
    return out_of_memory ? PFE_NO_MEMORY : cancelled(call) ? PFE_CANCELLED : PFE_OK;
}

// A grain in [least, most] that gives every thread a piece, if there is enough for that.
inline size_t fair_grain(const pfe_call *call, size_t total, size_t least, size_t most) {
    return std::clamp(divide_up(total, call->threads), std::min(least, most), most);
}

// Calls work(index, out[index], inputs[index]...) on arrays of one shape.
template <class... T, class Work, class... Arrays>
pfe_status each_element(pfe_call *call, size_t grain, Work work, const pfe_array *first,
                        Arrays... others) {
    auto run = [&](size_t begin, size_t end, auto... arrays) {
        [&](Cursor<T>... cursors) {
            for (size_t i = begin; i < end; i++)
                work(i, cursors.next()...);
        }(Cursor<T>(*arrays, begin)...);
    };
    return parallel(call, elements(*first), grain,
                    [&](size_t begin, size_t end) { run(begin, end, first, others...); });
}

} // namespace pfe
