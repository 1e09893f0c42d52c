/* The slots of a table of baby steps, which is open-addressed and at most half full.
 *
 * A slot holds 39 bits of the fingerprint of base^i, and i + 1. The fingerprint also gives the
 * slot's place, so a table can grow from a smaller one.
 */
#pragma once

#include "interface.hpp"

namespace pfe::slots {

using Slot = unsigned long long;
constexpr Slot LOG_MASK = (1 << 25) - 1;

// For the logs up to `size`.
PFE_SHARED inline size_t count(size_t size) { return 2 * size + 2; }
PFE_SHARED inline size_t place(Slot key, size_t count) { return (key >> 32) * count >> 32; }
PFE_SHARED inline Slot entry(Slot key, size_t log) { return (key & ~LOG_MASK) | (log + 1); }
PFE_SHARED inline bool matches(Slot slot, Slot key) { return ((slot ^ key) & ~LOG_MASK) == 0; }
PFE_SHARED inline int64_t log_in(Slot slot) { return int64_t(slot & LOG_MASK) - 1; }

// False if it was taken. This is the one atomic operation in any kernel.
PFE_SHARED inline bool claim(Slot &slot, Slot entry) {
#ifdef __CUDA_ARCH__
    return atomicCAS(&slot, Slot(0), entry) == 0;
#else
    return __sync_bool_compare_and_swap(&slot, Slot(0), entry);
#endif
}

} // namespace pfe::slots
