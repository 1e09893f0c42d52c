/* A stand-in for the CUDA runtime and driver, which runs translated PTX one thread after another.
 *
 * A device's address is no address on the host: it holds a block's number and an offset. So the
 * host cannot read it, and each access by a kernel is checked against its own block and device.
 * A copy touches the host's memory as late as CUDA allows, which is at the next wait. Work that is
 * queued behind a copy to the device waits with it.
 *
 * PTX_DEVICES, PTX_PROCESSORS, PTX_MEGABYTES, PTX_POOLS and PTX_HAS_CODE describe the machine.
 */
#include "runtime.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <unistd.h>
#include <vector>

u32 ptx_thread, ptx_block;
u64 ptx_executed;
extern "C" const char __ehdr_start[], _end[]; // this library, which holds the PTX's constants

struct CUstream_st {
    int device;
};
struct CUmemPoolHandle_st {
    int device;
};
struct CUkern_st {
    void (*run)(void **);
    u32 most_threads;
    const u32 *argument_sizes; // ends with a zero
};

namespace {

constexpr u64 DEVICE_BIT = u64(1) << 62, OFFSET_BITS = 36, MOST_BLOCKS = 1 << 20;

struct Block {
    u8 *bytes;
    u64 size;
    int device;
} blocks[MOST_BLOCKS];

// tests/gpu/ptx/__init__.py reads these.
struct Counts {
    u64 device, executed, longest_threads, longest_launch, launches, allocations, waits, blocks;
} counts;

struct State {
    std::mutex lock;
    std::map<std::string, CUkern_st> by_name;
    std::map<const void *, CUkern_st *> by_stub;
    std::vector<std::function<void()>> queued;
    std::vector<std::pair<void *, std::vector<u8>>> downloads;
    u64 next_block = 0, used = 0, most_used = 0;
};

State &state() {
    static State &only = *new State;
    return only;
}

struct Locked : std::lock_guard<std::mutex> {
    Locked() : lock_guard(state().lock) {}
};

thread_local int current = -1; // until the thread is bound
thread_local dim3 pushed_grid, pushed_block;
thread_local cudaStream_t pushed_stream;
pid_t started_in;
int running_on;
u64 stack_top;

int setting(const char *name, int otherwise) {
    const char *value = std::getenv(name);
    return value ? std::atoi(value) : otherwise;
}

u64 capacity() { return u64(setting("PTX_MEGABYTES", 2048)) << 20; }
bool on_device(const void *pointer) { return u64(pointer) & DEVICE_BIT; }
Block &block_of(u64 address) { return blocks[(address >> OFFSET_BITS) % MOST_BLOCKS]; }
int bound_device() { return current = std::max(current, 0); }

u8 *locate(u64 address, u64 bytes, int device) {
    const Block &block = block_of(address);
    const u64 offset = address % (u64(1) << OFFSET_BITS);
    if (!(address & DEVICE_BIT) || !block.bytes || offset + bytes > block.size)
        ptx_fail("an access outside every block");
    if (block.device != device)
        ptx_fail("an access to another device's memory");
    return block.bytes + offset;
}

int device_of(cudaStream_t stream) {
    if (stream && stream->device != bound_device())
        ptx_fail("a stream of another device");
    return bound_device();
}

// A pool asks the driver only when it grows.
cudaError_t allocate(void **pointer, size_t bytes, int device, bool pooled) {
    const Locked locked;
    State &s = state();
    if (bytes > capacity() - s.used)
        return cudaErrorMemoryAllocation;
    while (blocks[++s.next_block % MOST_BLOCKS].bytes) {
    }
    const u64 address = DEVICE_BIT | s.next_block % MOST_BLOCKS << OFFSET_BITS;
    block_of(address) = {static_cast<u8 *>(std::memset(new u8[bytes], 0xa5, bytes)), bytes, device};
    *pointer = reinterpret_cast<void *>(address);
    s.used += bytes;
    counts.blocks++;
    counts.allocations += !pooled || s.used > s.most_used;
    s.most_used = std::max(s.most_used, s.used);
    return cudaSuccess;
}

// Does the stream's next work at once, unless something is queued before it.
cudaError_t in_order(std::function<void()> work) {
    const Locked locked;
    if (state().queued.empty())
        work();
    else
        state().queued.push_back(std::move(work));
    return cudaSuccess;
}

void run_threads(cudaKernel_t kernel, u32 grid, u32 block, std::vector<std::vector<u8>> &values) {
    std::vector<void *> arguments;
    for (auto &value : values)
        arguments.push_back(value.data());
    stack_top = u64(__builtin_frame_address(0));
    u64 longest = 0, all = 0;
    for (ptx_block = grid; ptx_block-- > 0;)
        for (ptx_thread = 0; ptx_thread < block; ptx_thread++) {
            ptx_executed = 0;
            kernel->run(arguments.data());
            all += ptx_executed;
            longest = std::max(longest, ptx_executed);
        }
    counts.executed += all, counts.longest_threads += longest, counts.launches++;
    counts.longest_launch = std::max(counts.longest_launch, longest);
}

template <class T, class Value>
cudaError_t answer(T *out, Value value) {
    *out = value;
    return cudaSuccess;
}

} // namespace

void ptx_fail(const char *why) {
    std::fprintf(stderr, "stand-in GPU: %s\n", why);
    std::abort();
}

void *ptx_touch(u64 address, u64 bytes, int spaces) {
    if (address & (bytes - 1))
        ptx_fail("a misaligned address");
    if (address & DEVICE_BIT && spaces & PTX_GLOBAL)
        return locate(address, bytes, running_on);
    const bool local = address > u64(__builtin_frame_address(0)) && address < stack_top;
    const bool constant = address >= u64(__ehdr_start) && address < u64(_end);
    if (!(local && spaces & PTX_LOCAL) && !(constant && spaces & PTX_GLOBAL))
        ptx_fail("a kernel touched host memory");
    return reinterpret_cast<void *>(address);
}

void ptx_add_kernel(const char *name, void (*run)(void **), u32 most_threads, const u32 *sizes) {
    state().by_name[name] = {run, most_threads, sizes};
}

extern "C" {

// Gives the counts, and starts those of work again.
void ptx_take_counts(Counts *out) {
    const Locked locked;
    *out = counts;
    counts = {};
    counts.device = running_on, counts.blocks = out->blocks;
}

// What nvcc's host code calls.

void **__cudaRegisterFatBinary(void *binary) { return static_cast<void **>(binary); }
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
void __cudaRegisterVar() {}
char __cudaInitModule(void **) { return 1; }

void __cudaRegisterFunction(void **, const void *stub, const char *name) {
    if (!state().by_name.count(name))
        ptx_fail("a kernel without PTX");
    state().by_stub[stub] = &state().by_name[name];
}

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub) {
    return answer(kernel, state().by_stub.at(stub));
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t, cudaStream_t stream) {
    pushed_grid = grid, pushed_block = block, pushed_stream = stream;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *, cudaStream_t *stream) {
    *grid = pushed_grid, *block = pushed_block;
    return answer(stream, pushed_stream);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments, size_t,
                               cudaStream_t stream) {
    if (!grid.x || !block.x || block.x > kernel->most_threads ||
        grid.y * grid.z * block.y * block.z != 1)
        ptx_fail("an invalid launch");
    std::vector<std::vector<u8>> values;
    for (int i = 0; kernel->argument_sizes[i]; i++) {
        const u8 *start = static_cast<u8 *>(arguments[i]);
        values.emplace_back(start, start + kernel->argument_sizes[i]);
    }
    return in_order([=, device = device_of(stream)]() mutable {
        counts.device = running_on = device;
        run_threads(kernel, grid.x, block.x, values);
    });
}

// Devices. A context is its device's number, plus one.

int cuCtxGetCurrent(intptr_t *context) { return answer(context, current + 1); }
int cuCtxSetCurrent(intptr_t context) { return answer(&current, int(context) - 1); }
cudaError_t cudaSetDevice(int device) { return answer(&current, device); }
cudaError_t cudaGetDevice(int *device) { return answer(device, std::max(current, 0)); }
cudaError_t cudaDriverGetVersion(int *version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char *cudaGetErrorName(cudaError_t) { return "cudaErrorStandIn"; }

cudaError_t cudaGetDeviceCount(int *count) {
    if (started_in && started_in != getpid())
        return cudaErrorInitializationError;
    started_in = getpid();
    return answer(count, setting("PTX_DEVICES", 1));
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    switch (attribute) {
    case cudaDevAttrMultiProcessorCount:
        return answer(value, setting("PTX_PROCESSORS", 1));
    case cudaDevAttrMemoryPoolsSupported:
        return answer(value, setting("PTX_POOLS", 1));
    case cudaDevAttrComputeCapabilityMajor:
        return answer(value, 8);
    case cudaDevAttrComputeCapabilityMinor:
        return answer(value, 9);
    default:
        ptx_fail("an attribute that the stand-in lacks");
    }
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) {
    return setting("PTX_HAS_CODE", 1) ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    return answer(stream, new CUstream_st{bound_device()});
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
    const Locked locked;
    for (const auto &work : state().queued)
        work();
    state().queued.clear();
    for (const auto &[to, bytes] : state().downloads)
        std::memcpy(to, bytes.data(), bytes.size());
    state().downloads.clear();
    counts.waits++;
    return cudaSuccess;
}

// Memory

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
    if (!setting("PTX_POOLS", 1))
        return cudaErrorNotSupported;
    return answer(pool, new CUmemPoolHandle_st{properties->location.id});
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) { return cudaSuccess; }

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *total = capacity();
    return answer(free, capacity() - state().used);
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    return allocate(pointer, bytes, bound_device(), false);
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
    device_of(stream);
    return allocate(pointer, bytes, pool->device, true);
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
    return in_order([=, device = device_of(stream)] {
        Block &block = block_of(u64(pointer));
        delete[] locate(u64(pointer), block.size, device);
        state().used -= block.size;
        counts.blocks--;
        block = {};
    });
}

cudaError_t cudaFree(void *pointer) { return cudaFreeAsync(pointer, nullptr); }

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    const int device = device_of(stream);
    return in_order([=] { std::memset(locate(u64(to), bytes, device), value, bytes); });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const int device = device_of(stream);
    if (kind == cudaMemcpyDeviceToHost && !on_device(to))
        return in_order([=] {
            const u8 *start = locate(u64(from), bytes, device);
            state().downloads.emplace_back(to, std::vector<u8>(start, start + bytes));
        });
    if (kind != cudaMemcpyHostToDevice || on_device(from))
        ptx_fail("a copy in the wrong direction");
    const Locked locked;
    state().queued.push_back([=] { std::memcpy(locate(u64(to), bytes, device), from, bytes); });
    return cudaSuccess;
}

} // extern "C"
