// Starts the CUDA engine's device, binds threads to it, and paces its stream.
#include "cuda_device.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <mutex>
#include <unistd.h>

using namespace pfe;

namespace {

constexpr size_t RESIDENT_THREADS = 256; // on a multiprocessor, at 255 registers each
constexpr size_t LAUNCH_COST = 4, UNNOTICED_COST = 256;
constexpr const char *FORKED = "CUDA cannot be used after a fork, so start workers with spawn";

Device ours;
std::atomic<bool> started{false};
std::atomic<pid_t> owner{0};
std::mutex starting;
std::atomic<size_t> queued{0};
std::atomic<cudaError_t> unreported{cudaSuccess};

// The driver's own functions. The runtime's cannot tell a thread without a device from one on
// device 0, and to "restore" that would start CUDA on a GPU that nobody asked for.
int (*get_context)(void **);
int (*set_context)(void *);

__global__ void nothing() {}

template <class... Values>
[[noreturn]] void fail(pfe_call *call, const char *format, Values... values) {
    std::snprintf(call->message, sizeof call->message, format, values...);
    throw Failure{PFE_DEVICE_ERROR};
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
    case cudaErrorInitializationError:
        return FORKED;
    default:
        return "the GPU failed";
    }
}

int attribute(pfe_call *call, cudaDeviceAttr name) {
    int value = 0;
    check(call, cudaDeviceGetAttribute(&value, name, ours.number));
    return value;
}

// PFE_CUDA_DEVICE, or else the calling thread's.
int choose_device(pfe_call *call, int count) {
    const char *asked = std::getenv("PFE_CUDA_DEVICE");
    if (!asked || !*asked) {
        int current = 0;
        check(call, cudaGetDevice(&current));
        return current;
    }
    char *end = nullptr;
    const long number = std::strtol(asked, &end, 10);
    if (*end || number < 0 || number >= count)
        fail(call, "PFE_CUDA_DEVICE must be the number of a visible GPU, from 0 to %d", count - 1);
    return int(number);
}

void check_code(pfe_call *call) {
    cudaFuncAttributes attributes;
    const cudaError_t status = cudaFuncGetAttributes(&attributes, nothing);
    if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction &&
        status != cudaErrorUnsupportedPtxVersion)
        return check(call, status);
    cudaGetLastError();
    const int code = 10 * attribute(call, cudaDevAttrComputeCapabilityMajor) +
                     attribute(call, cudaDevAttrComputeCapabilityMinor);
    fail(call,
         "this build has no code for the GPU, which is sm_%d; install again with "
         "PFE_CUDA=1 PFE_CUDA_ARCHITECTURES=%d",
         code, code);
}

void make_pool(pfe_call *call) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ours.number;
    uint64_t keeps = POOL_KEEPS;
    check(call, cudaMemPoolCreate(&ours.pool, &properties));
    check(call, cudaMemPoolSetAttribute(ours.pool, cudaMemPoolAttrReleaseThreshold, &keeps));
}

// After a failure, the next call goes on from where this one stopped.
void start(pfe_call *call) {
    int count = 0;
    check(call, cudaGetDeviceCount(&count));
    check(call, count > 0 ? cudaSuccess : cudaErrorNoDevice);
    owner = getpid();
    const std::lock_guard<std::mutex> guard(starting);
    if (started)
        return;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    get_context = reinterpret_cast<int (*)(void **)>(dlsym(driver, "cuCtxGetCurrent"));
    set_context = reinterpret_cast<int (*)(void *)>(dlsym(driver, "cuCtxSetCurrent"));
    if (!get_context || !set_context)
        fail(call, "%s", "the NVIDIA driver's library, libcuda.so.1, is not loaded");
    struct Restore {
        void *context = nullptr;
        ~Restore() { set_context(context); }
    } restore;
    get_context(&restore.context);
    if (!ours.stream)
        ours.number = choose_device(call, count);
    check(call, cudaSetDevice(ours.number));
    check_code(call);
    ours.width = RESIDENT_THREADS * attribute(call, cudaDevAttrMultiProcessorCount);
    if (!ours.stream)
        check(call, cudaStreamCreateWithFlags(&ours.stream, cudaStreamNonBlocking));
    if (!ours.pool && attribute(call, cudaDevAttrMemoryPoolsSupported))
        make_pool(call);
    started = true;
}

} // namespace

const Device &pfe::device() { return ours; }
size_t pfe::width(pfe_call *) { return ours.width; }

bool pfe::succeeded(cudaError_t status) {
    if (status != cudaSuccess) {
        cudaGetLastError(); // clears it, so that the next launch is not blamed
        if (status != cudaErrorMemoryAllocation)
            unreported = status;
    }
    return status == cudaSuccess;
}

void pfe::check(pfe_call *call, cudaError_t status) {
    if (status == cudaSuccess && (status = unreported.exchange(cudaSuccess)) == cudaSuccess)
        return;
    cudaGetLastError();
    if (status == cudaErrorMemoryAllocation)
        throw Failure{PFE_NO_MEMORY};
    fail(call, "%s (%s)", advice(status), cudaGetErrorName(status));
}

OnDevice::OnDevice(pfe_call *call) {
    if (const pid_t first = owner; first && first != getpid()) // before any lock is touched
        fail(call, "%s", FORKED);
    if (!started)
        start(call);
    get_context(&callers_context_);
    if (const cudaError_t status = cudaSetDevice(ours.number))
        check(call, status);
}

OnDevice::~OnDevice() { set_context(callers_context_); }

void pfe::wait(pfe_call *call) {
    queued = 0;
    check(call, cudaStreamSynchronize(ours.stream));
}

cudaStream_t pfe::enqueue(pfe_call *call, size_t cost) {
    if (const size_t before = queued; before > 0 && before + cost > SLICE_COST)
        wait(call);
    queued += cost + LAUNCH_COST;
    return ours.stream;
}

void pfe::settle(pfe_call *call) {
    if (queued > UNNOTICED_COST)
        wait(call);
}

pfe_status pfe_open(pfe_call *call) {
    return guarded(call, [] {});
}
