// The CUDA engine's launches. This and cuda.cpp are all that only a GPU can run.
#pragma once

#include <cuda_runtime.h>

namespace pfe {

constexpr size_t LONGEST_RUN = 8; // of pairs, for one thread
constexpr unsigned BLOCK_THREADS = 64;

// Throws for any status but success.
void check(pfe_call *call, cudaError_t status);

template <class Kernel>
__global__ void __launch_bounds__(BLOCK_THREADS)
    run(const Kernel kernel, size_t first, size_t end) {
    const size_t index = first + size_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
    if (index < end)
        kernel(index);
}

// In slices, so that a call can be cancelled, and no launch outlasts a display's watchdog.
template <class Kernel>
void launch(pfe_call *call, size_t count, size_t cost, const Kernel &kernel) {
    constexpr size_t SLICE_COST = size_t(1) << 31, LEAST_SLICE = 1 << 15, MOST_SLICE = 1 << 26;
    const size_t slice = std::clamp(SLICE_COST / (cost + 1), LEAST_SLICE, MOST_SLICE);
    for (size_t first = 0; first < count; first += slice) {
        stop_if_cancelled(call);
        const size_t end = std::min(count, first + slice);
        run<<<unsigned(divide_up(end - first, BLOCK_THREADS)), BLOCK_THREADS>>>(kernel, first, end);
        check(call, cudaGetLastError());
        check(call, cudaStreamSynchronize(nullptr));
    }
}

} // namespace pfe
