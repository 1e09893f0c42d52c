// Reads one entry of a table by reading all of them, so that no address depends on the index.
#pragma once

#include "common/secret.hpp"

extern "C" int __blst_platform_cap;

namespace pfe {

// Bytes is the width of a vector register. The entry is gathered in up to six of them at a time.
template <size_t Bytes, class T>
[[gnu::always_inline]] inline void scan(T &out, const T *table, size_t entries, uint32_t index) {
    typedef uint32_t Vector __attribute__((vector_size(Bytes), aligned(8), may_alias));
    constexpr size_t per_entry = sizeof(T) / Bytes, width = per_entry % 6 == 0 ? 6 : 3;
    static_assert(sizeof(T) % (Bytes * width) == 0);
    for (size_t part = 0; part < per_entry; part += width) {
        const Vector *entry = reinterpret_cast<const Vector *>(table) + part;
        Vector gathered[width] = {}, distance = Vector{} + index;
        for (size_t i = 0; i < entries; i++, entry += per_entry, distance -= 1) {
            const Vector mask = distance == 0;
#pragma GCC unroll 6
            for (size_t j = 0; j < width; j++)
                gathered[j] |= entry[j] & mask;
        }
#pragma GCC unroll 6
        for (size_t j = 0; j < width; j++)
            reinterpret_cast<Vector *>(&out)[part + j] = gathered[j];
    }
}

#ifdef __x86_64__
template <class T>
[[gnu::target("avx2")]] void scan_avx2(T &out, const T *table, size_t entries, uint32_t index) {
    scan<32>(out, table, entries, index);
}
#endif

template <class T>
void look_up(T &out, const T *table, size_t entries, uint32_t index) {
#ifdef __x86_64__
    // Following blst's choice of ADX leaves two code paths to test, not four.
    if ((__blst_platform_cap & 1) && __builtin_cpu_supports("avx2"))
        return scan_avx2(out, table, entries, index);
#endif
    scan<16>(out, table, entries, index);
}

} // namespace pfe
