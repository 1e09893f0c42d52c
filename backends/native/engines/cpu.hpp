// The portable backend's engine: threads of the CPU.
#pragma once

#include "common/parallel.hpp"

namespace pfe {

constexpr size_t LONGEST_RUN = 32; // of pairs, for one thread
constexpr size_t FAN_IN = 8;

template <class Work>
void enter(pfe_call *, Work work) {
    work();
}

template <class Kernel>
void launch(pfe_call *call, size_t count, size_t cost, const Kernel &kernel) {
    constexpr size_t PIECE_COST = 16384; // worth starting a thread for
    const pfe_status status =
        parallel(call, count, PIECE_COST / (cost + 1), [&](size_t i, size_t end) {
            while (i < end)
                kernel(i++);
        });
    if (status != PFE_OK)
        throw Failure{status};
}

} // namespace pfe
