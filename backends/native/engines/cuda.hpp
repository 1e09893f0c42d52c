// The CUDA engine's launches. They go in order on one stream, and most do not wait.
#pragma once

#include <cuda_runtime.h>

// It spares each thread a copy of its kernel's arguments, from CUDA 11.7 and sm_70 on.
#if CUDART_VERSION >= 11070 && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#define PFE_GRID_CONSTANT __grid_constant__
#else
#define PFE_GRID_CONSTANT
#endif

namespace pfe {

// On an H200, neither longer runs nor larger blocks gained anything, and a cap on registers, for
// more threads at once, made pairings slower.
constexpr size_t LONGEST_RUN = 8; // of pairs, for one thread
constexpr size_t FAN_IN = 2;      // a launch costs less than a sum in GT
constexpr unsigned BLOCK_THREADS = 64;

// The field products that a thread can work through in about a tenth of a second. No launch is
// longer, unless one thread is, so that Ctrl-C works and a display's watchdog stays quiet.
constexpr size_t SLICE_COST = 1 << 16;

// Binds the calling thread to our device while it lives, and then gives it back its own.
class OnDevice {
  public:
    explicit OnDevice(pfe_call *call);
    OnDevice(const OnDevice &) = delete;
    ~OnDevice();

  private:
    void *callers_context_ = nullptr;
};

// Throws for any status but success.
void check(pfe_call *call, cudaError_t status);
// The stream, for work of this cost. It waits first, if more than a slice would be queued.
cudaStream_t enqueue(pfe_call *call, size_t cost);
// Waits, unless what is queued will take too short a time to notice.
void settle(pfe_call *call);

template <class Work>
void enter(pfe_call *call, Work work) {
    const OnDevice scope(call);
    check(call, cudaSuccess); // for an error that is still to be reported
    work();
    settle(call);
}

template <class Kernel>
__global__ void __launch_bounds__(BLOCK_THREADS)
    run(const PFE_GRID_CONSTANT Kernel kernel, size_t first, size_t end) {
    const size_t index = first + size_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
    if (index < end)
        kernel(index);
}

template <class Kernel>
void launch(pfe_call *call, size_t count, size_t cost, const Kernel &kernel) {
    constexpr size_t MOST_SLICE = 1 << 26;
    const size_t wave = width(call), waves = std::max<size_t>(SLICE_COST / (cost + 1), 1);
    const size_t slice = std::min(waves * wave, MOST_SLICE);
    for (size_t first = 0; first < count; first += slice) {
        const size_t threads = std::min(count - first, slice);
        const cudaStream_t stream = enqueue(call, divide_up(threads, wave) * cost);
        stop_if_cancelled(call);
        run<<<unsigned(divide_up(threads, BLOCK_THREADS)), BLOCK_THREADS, 0, stream>>>(
            kernel, first, first + threads);
        check(call, cudaGetLastError());
    }
}

} // namespace pfe
