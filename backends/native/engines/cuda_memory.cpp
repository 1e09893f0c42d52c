// The CUDA engine's memory and copies. It uses plain allocations, never managed ones.
#include "cuda_device.hpp"

#include <mutex>
#include <unordered_map>

using namespace pfe;

namespace {

constexpr size_t SMALL_SCRATCH = 32 << 20, MOST_SCRATCH = 1 << 30;

struct Block {
    size_t bytes;
    bool secret;
};

// It is never destroyed, since Python frees late.
struct Blocks {
    std::mutex lock;
    std::unordered_map<void *, Block> live;
    size_t released = 0; // bytes, since we last waited for the pool's sake
} &blocks = *new Blocks;

void give_back(void *block) {
    succeeded(device().pool ? cudaFreeAsync(block, device().stream) : cudaFree(block));
}

// CUDA may touch the host's memory, pageable or not, at any time up to the next wait. So the wait
// comes before anything that can throw, since the caller would then free that memory.
void copy(pfe_call *call, void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    const cudaError_t status = cudaMemcpyAsync(to, from, bytes, kind, device().stream);
    wait(call);
    check(call, status);
}

// Runs work on the device, for the two entry points that have no call to report to.
template <class Work>
void quietly(Work work) {
    pfe_call call{};
    try {
        const OnDevice scope(&call);
        work();
    } catch (const Failure &) { // pfe_open meets the same obstacle, and tells it
    }
}

} // namespace

// Asking the driver takes longer than a small call does.
size_t pfe::scratch_bytes(pfe_call *call, size_t wanted) {
    if (wanted <= SMALL_SCRATCH)
        return wanted;
    size_t free = 0, total = 0;
    check(call, cudaMemGetInfo(&free, &total));
    return std::clamp(free / 4, SMALL_SCRATCH, MOST_SCRATCH);
}

void pfe::upload(pfe_call *call, void *to, const void *from, size_t bytes) {
    if (bytes > 0)
        copy(call, to, from, bytes, cudaMemcpyHostToDevice);
}

void pfe::download(pfe_call *call, void *to, const void *from, size_t bytes) {
    copy(call, to, from, bytes, cudaMemcpyDeviceToHost);
}

void pfe::clear(pfe_call *call, void *memory, size_t bytes) {
    check(call, cudaMemsetAsync(memory, 0, bytes, device().stream));
}

void *pfe_allocate(size_t bytes, int secret) {
    void *made = nullptr;
    quietly([&] {
        const Device &gpu = device();
        const size_t size = std::max<size_t>(bytes, 1);
        void *block = nullptr;
        if (!succeeded(gpu.pool ? cudaMallocFromPoolAsync(&block, size, gpu.pool, gpu.stream)
                                : cudaMalloc(&block, size)))
            return;
        try {
            const std::lock_guard<std::mutex> guard(blocks.lock);
            blocks.live[block] = {size, secret != 0};
            made = block;
        } catch (const std::bad_alloc &) {
            give_back(block);
        }
    });
    return made;
}

void pfe_release(void *block) {
    quietly([&] {
        std::unique_lock<std::mutex> guard(blocks.lock);
        const auto [bytes, secret] = Block(blocks.live.extract(block).mapped());
        const bool surplus = (blocks.released += bytes) > POOL_KEEPS / 4;
        if (surplus)
            blocks.released = 0;
        guard.unlock();
        if (secret)
            succeeded(cudaMemsetAsync(block, 0, bytes, device().stream));
        give_back(block);
        if (surplus) // a pool hands memory back to the driver only at a wait
            succeeded(cudaStreamSynchronize(device().stream));
    });
}
