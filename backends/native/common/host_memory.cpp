// The memory of a backend that runs on the CPU.
#include "interface.hpp"
#include "secret.hpp"

#include <cstdlib>
#include <new>
#ifdef _WIN32
#include <malloc.h>
#else
#include <sys/mman.h>
#endif

namespace {

// Stands before each block, and keeps the block on a cache line.
struct alignas(64) Header {
    size_t bytes_to_wipe;
};

#ifdef _WIN32
void *allocate_aligned(size_t bytes) { return _aligned_malloc(bytes, alignof(Header)); }
void free_aligned(void *start) { _aligned_free(start); }
#else
constexpr size_t HUGE_PAGE = 2 << 20;

// glibc hands freed memory back to the system beyond twice the largest block that it has yet seen
// freed. Without one this large, every call would wait for its working memory to be paged in again.
const bool heap_is_kept = [] {
    void *volatile block = std::malloc(4 << 20);
    std::free(block);
    return true;
}();

void *allocate_aligned(size_t bytes) {
    const bool large = bytes >= 2 * HUGE_PAGE;
    void *start = nullptr;
    if (posix_memalign(&start, large ? HUGE_PAGE : alignof(Header), bytes) != 0)
        return nullptr;
#ifdef MADV_HUGEPAGE
    if (large)
        madvise(start, bytes, MADV_HUGEPAGE); // advice only: a refusal costs nothing but speed
#endif
    return start;
}

void free_aligned(void *start) { std::free(start); }
#endif

} // namespace

pfe_status pfe_open(pfe_call *) { return PFE_OK; }

void *pfe_allocate(size_t bytes, int secret) {
    void *start = bytes > PTRDIFF_MAX ? nullptr : allocate_aligned(sizeof(Header) + bytes);
    return start ? new (start) Header{secret ? bytes : 0} + 1 : nullptr;
}

void pfe_release(void *block) {
    Header *header = static_cast<Header *>(block) - 1;
    pfe::wipe(block, header->bytes_to_wipe);
    free_aligned(header);
}
