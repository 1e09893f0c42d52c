// The CUDA engine's device and memory. It uses plain allocations, never managed ones.
#include "engine.hpp"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <unordered_map>

using namespace pfe;

namespace {

// The sizes of the blocks that must be wiped. It is never destroyed, since Python frees late.
struct Secrets {
    std::mutex lock;
    std::unordered_map<void *, size_t> sizes;
} &secrets = *new Secrets;

// An error that an allocation or a release met, where there was no call to report it to.
std::atomic<cudaError_t> unreported{cudaSuccess};

bool succeeded(cudaError_t status) {
    if (status != cudaSuccess) {
        cudaGetLastError(); // clears it, so that the next launch is not blamed
        if (status != cudaErrorMemoryAllocation)
            unreported = status;
    }
    return status == cudaSuccess;
}

const char *advice(cudaError_t status) {
    switch (status) {
    case cudaErrorNoDevice:
        return "no CUDA device was found";
    case cudaErrorInsufficientDriver: {
        int version = 0;
        return cudaDriverGetVersion(&version) == cudaSuccess && version > 0
                   ? "the NVIDIA driver is older than this build's CUDA; update it"
                   : "no CUDA device was found, nor an NVIDIA driver";
    }
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
        return "this build has no code for the GPU; install again with "
               "PFE_CUDA_ARCHITECTURES=native";
    case cudaErrorInitializationError:
        return "CUDA did not start; it cannot be used after a fork, so start workers with spawn";
    default:
        return "the GPU failed";
    }
}

} // namespace

void pfe::check(pfe_call *call, cudaError_t status) {
    if (status == cudaSuccess && (status = unreported.exchange(cudaSuccess)) == cudaSuccess)
        return;
    cudaGetLastError();
    if (status == cudaErrorMemoryAllocation)
        throw Failure{PFE_NO_MEMORY};
    std::snprintf(call->message, sizeof call->message, "%s (%s)", advice(status),
                  cudaGetErrorName(status));
    throw Failure{PFE_DEVICE_ERROR};
}

Limits pfe::limits(pfe_call *call) {
    // At 255 registers a thread, a multiprocessor holds 256 threads.
    int device = 0, processors = 0;
    size_t free = 0, total = 0;
    check(call, cudaGetDevice(&device));
    check(call, cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
    check(call, cudaMemGetInfo(&free, &total));
    return {256 * size_t(processors), std::min(free / 4, size_t(512) << 20)};
}

void pfe::upload(pfe_call *call, void *to, const void *from, size_t bytes) {
    check(call, cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
}

void pfe::download(pfe_call *call, void *to, const void *from, size_t bytes) {
    check(call, cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
}

void pfe::clear(pfe_call *call, void *memory, size_t bytes) {
    check(call, cudaMemset(memory, 0, bytes));
}

pfe_status pfe_open(pfe_call *call) {
    try {
        int devices = 0;
        check(call, cudaGetDeviceCount(&devices));
        check(call, devices > 0 ? cudaSuccess : cudaErrorNoDevice);
        return PFE_OK;
    } catch (const Failure &failure) {
        return failure.status;
    }
}

void *pfe_allocate(size_t bytes, int secret) {
    void *block = nullptr;
    if (!succeeded(cudaMalloc(&block, std::max<size_t>(bytes, 1))))
        return nullptr;
    try {
        const std::lock_guard<std::mutex> guard(secrets.lock);
        secrets.sizes[block] = secret ? bytes : 0;
        return block;
    } catch (const std::bad_alloc &) {
        succeeded(cudaFree(block));
        return nullptr;
    }
}

void pfe_release(void *block) {
    std::unique_lock<std::mutex> guard(secrets.lock);
    const size_t to_wipe = secrets.sizes.extract(block).mapped();
    guard.unlock();
    succeeded(cudaMemset(block, 0, to_wipe));
    succeeded(cudaFree(block));
}
