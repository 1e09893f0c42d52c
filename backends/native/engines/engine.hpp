/* An engine allocates, copies and launches. The kernels are compiled once for each of the three.
 *
 * A kernel is a functor of an index. Its threads never wait for each other, and a reduction is
 * further launches. It may touch only arrays, and what a Buffer holds.
 */
#pragma once

#include "common/interface.hpp"

#include <algorithm>
#include <new>

namespace pfe {

// Thrown inside the library, and turned into a status at its edge.
struct Failure {
    pfe_status status;
};

// How many threads it takes to keep the engine busy.
size_t width(pfe_call *call);
// What a tile of one call may allocate, if all of the call would take `wanted`.
size_t scratch_bytes(pfe_call *call, size_t wanted);

// The host's memory is free for other use as soon as a copy returns.
void upload(pfe_call *call, void *to, const void *from, size_t bytes);
void download(pfe_call *call, void *to, const void *from, size_t bytes);
void clear(pfe_call *call, void *memory, size_t bytes);

inline void stop_if_cancelled(const pfe_call *call) {
    if (__atomic_load_n(&call->cancelled, __ATOMIC_RELAXED))
        throw Failure{PFE_CANCELLED};
}

// The engine's memory, for the length of a call. It is wiped afterwards.
template <class T>
class Buffer {
  public:
    explicit Buffer(size_t count) : data_(static_cast<T *>(pfe_allocate(count * sizeof(T), 1))) {
        if (!data_)
            throw Failure{PFE_NO_MEMORY};
    }
    Buffer(pfe_call *call, const T *host, size_t count) : Buffer(count) {
        upload(call, data_, host, count * sizeof(T));
    }
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer() { pfe_release(data_); }

    T *get() const { return data_; }

  private:
    T *data_;
};

// Calls work(first, count) on tiles of items that each need so many bytes of scratch.
template <class Work>
void in_tiles(pfe_call *call, size_t items, size_t bytes_each, Work work) {
    const size_t tile = std::max<size_t>(scratch_bytes(call, items * bytes_each) / bytes_each, 1);
    for (size_t first = 0; first < items; first += tile)
        work(first, std::min(tile, items - first));
}

} // namespace pfe

// Each of these defines launch(call, count, cost, kernel), which runs kernel(i) for i < count,
// after all that came before. `cost` is about how many field products one thread takes. Each also
// defines enter(call, work), which does what the engine needs around a call.
#if defined(__CUDACC__)
#include "cuda.hpp"
#elif defined(PFE_NARROW_WORDS)
#include "checking.hpp"
#else
#include "cpu.hpp"
#endif

namespace pfe {

// The library's edge.
template <class Work>
pfe_status guarded(pfe_call *call, Work work) {
    try {
        enter(call, work);
        return PFE_OK;
    } catch (const Failure &failure) {
        return failure.status;
    } catch (const std::bad_alloc &) {
        return PFE_NO_MEMORY;
    }
}

} // namespace pfe
