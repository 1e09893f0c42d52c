// Spreads a call over threads. They are started for the call and joined before it returns, so that
// nothing is left to go wrong after a fork.
#pragma once

#include "interface.hpp"
#include "room.hpp"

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
    // Under a limit, nobody takes memory for work until every helper has what it needs to start.
    const size_t threads = std::min<size_t>(call->threads, pieces);
    const bool limited = threads > 1 && address_space_is_limited();
    std::atomic<size_t> ready{0};
    std::atomic<bool> held{limited};
    auto help = [&] {
        claim_thread_data();
        for (ready++; held;)
            std::this_thread::yield();
        worker();
    };
    std::vector<std::thread> helpers;
    claim_thread_data();
    try {
        while (helpers.size() + 1 < threads && (!limited || room_for_thread()))
            for (helpers.emplace_back(help); limited && ready < helpers.size();)
                std::this_thread::yield();
    } catch (const std::exception &) {
        // The threads that did start share the work.
    }
    held = false;
    worker();
    for (auto &helper : helpers)
        helper.join();
    return out_of_memory ? PFE_NO_MEMORY : cancelled(call) ? PFE_CANCELLED : PFE_OK;
}

// A grain in [least, most] that gives every thread a piece, if there is enough for that.
inline size_t fair_grain(const pfe_call *call, size_t total, size_t least, size_t most) {
    return std::clamp(divide_up(total, call->threads), std::min(least, most), most);
}

// A grain of at most `most` that gives every thread as many pieces, of about one length.
inline size_t even_grain(const pfe_call *call, size_t total, size_t most) {
    const size_t rounds = std::max<size_t>(divide_up(total, most * call->threads), 1);
    return divide_up(total, rounds * call->threads);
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
