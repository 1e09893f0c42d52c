// The checking engine, for tests: a GPU's words and launch plans on the CPU, made as unforgiving.
// Its memory is unreadable outside kernels and copies, and starts as junk; threads run in a
// shuffled order; and an allocation can be made to fail.
#pragma once

#include <functional>

namespace pfe {

constexpr size_t LONGEST_RUN = 8, FAN_IN = 2; // as on a GPU

template <class Work>
void enter(pfe_call *, Work work) {
    work();
}

void launch_shuffled(size_t count, const std::function<void(size_t)> &kernel);

template <class Kernel>
void launch(pfe_call *call, size_t count, size_t, const Kernel &kernel) {
    static_assert(std::is_trivially_copyable_v<Kernel> && sizeof kernel <= 4000,
                  "a kernel goes to a GPU as the bytes of a launch's arguments");
    launch_shuffled(count, [&](size_t i) {
        stop_if_cancelled(call);
        kernel(i);
    });
}

} // namespace pfe
