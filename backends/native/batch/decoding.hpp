// Spreads decoding over threads, and finds the first element to refuse.
#pragma once

#include "common/parallel.hpp"

#include <mutex>

namespace pfe::batch {

// Calls work(begin, end, fault) on pieces of an array to decode. It sets the status of the piece's
// first bad element, and gives its place, or else `end`. The first of all is the one reported.
template <class Work>
pfe_status decode_in_pieces(pfe_call *call, size_t total, size_t grain, Work work) {
    std::mutex lock;
    std::atomic<size_t> first_bad{SIZE_MAX};
    pfe_status first_fault = PFE_OK;
    const pfe_status status = parallel(call, total, grain, [&](size_t begin, size_t end) {
        pfe_status fault = PFE_OK;
        if (const size_t bad = begin < first_bad ? work(begin, end, fault) : end; bad < end) {
            const std::lock_guard<std::mutex> guard(lock);
            if (bad < first_bad)
                first_bad = bad, first_fault = fault;
        }
    });
    call->position = first_bad;
    return status != PFE_OK ? status : first_fault;
}

} // namespace pfe::batch
