// What translated PTX needs from the stand-in runtime.
#pragma once

#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef __int128 s128;

enum { PTX_GLOBAL = 1, PTX_LOCAL = 2, PTX_ANY = 3 };

#pragma GCC visibility push(hidden)
#ifdef __cplusplus
extern "C" {
#endif
extern u32 ptx_thread, ptx_block;
extern u64 ptx_executed;

__attribute__((noreturn)) void ptx_fail(const char *why);
// Checks an access by the running thread, and gives the place where its bytes really are.
void *ptx_touch(u64 address, u64 bytes, int spaces);
void ptx_add_kernel(const char *name, void (*run)(void **), u32 most_threads, const u32 *sizes);
#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

static inline u32 ptx_prmt(u32 low, u32 high, u32 selectors) {
    u32 out = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        const u8 byte = ((u64)high << 32 | low) >> 8 * (selectors & 7);
        out |= (u32)(u8)(selectors & 8 ? (s8)byte >> 7 : byte) << 8 * i;
    }
    return out;
}

static inline u64 ptx_bfi(u64 field, u64 into, u64 start, u64 length) {
    const u64 mask = (length >= 64 ? ~0ull : (1ull << length) - 1) << start;
    return (into & ~mask) | (field << start & mask);
}
