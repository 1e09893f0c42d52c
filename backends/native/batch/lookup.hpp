// Reads one entry of a table by reading all of them, so that no address depends on the index.
#pragma once

#include "lanes/kernels.hpp"

#include <algorithm>
#include <numeric>
#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace pfe::batch {

// Bytes is the width of a vector register. The entry is gathered in up to six of them at a time.
template <size_t Bytes, class T>
[[gnu::always_inline]] inline void scan(T &out, const T *table, size_t entries, uint32_t index) {
    typedef uint32_t Vector __attribute__((vector_size(Bytes), aligned(8), may_alias));
    constexpr size_t per_entry = sizeof(T) / Bytes,
                     width = std::gcd(per_entry, per_entry % 3 ? 4 : 6);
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

constexpr size_t MOST_ENTRIES = 128;

#ifdef __x86_64__
// Any lanes on x86-64 have it.
inline bool has_avx2() { return lanes::chosen; }

template <class T>
[[gnu::target("avx2")]] void scan_avx2(T &out, const T *table, size_t entries, uint32_t index) {
    scan<32>(out, table, entries, index);
}

// Transposes eight rows of eight 32-bit words.
[[gnu::target("avx2")]] inline void transpose(__m256i (&r)[8]) {
    __m256i a[8], b[8];
#pragma GCC unroll 4
    for (int i = 0; i < 8; i += 2) {
        a[i] = _mm256_unpacklo_epi32(r[i], r[i + 1]);
        a[i + 1] = _mm256_unpackhi_epi32(r[i], r[i + 1]);
    }
#pragma GCC unroll 4
    for (int i : {0, 1, 4, 5}) {
        b[(i & 4) + 2 * (i & 1)] = _mm256_unpacklo_epi64(a[i], a[i + 2]);
        b[(i & 4) + 2 * (i & 1) + 1] = _mm256_unpackhi_epi64(a[i], a[i + 2]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        r[i] = _mm256_permute2x128_si256(b[i], b[i + 4], 0x20);
        r[i + 4] = _mm256_permute2x128_si256(b[i], b[i + 4], 0x31);
    }
}

// With the table transposed, a register holds one word of eight entries, and a permutation within
// registers picks among them for eight indices at once. That is several times faster than a scan.
template <class T>
[[gnu::target("avx2")]] void permute_avx2(T *out, size_t stride, const T *table, size_t entries,
                                          const uint32_t *indices, size_t count) {
    for (size_t part = 0; part < sizeof(T) / 32; part++) {
        __m256i words[MOST_ENTRIES / 8][8];
        for (size_t group = 0; group < entries / 8; group++) {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++)
                words[group][i] = _mm256_loadu_si256((const __m256i *)&table[8 * group + i] + part);
            transpose(words[group]);
        }
        for (size_t first = 0; first < count; first += 8) {
            const __m256i index = _mm256_loadu_si256((const __m256i *)&indices[first]);
            const __m256i wanted = _mm256_srli_epi32(index, 3);
            __m256i picked[8] = {};
            for (size_t group = 0; group < entries / 8; group++) {
                const __m256i mask = _mm256_cmpeq_epi32(wanted, _mm256_set1_epi32(int(group)));
#pragma GCC unroll 8
                for (int i = 0; i < 8; i++)
                    picked[i] |= _mm256_permutevar8x32_epi32(words[group][i], index) & mask;
            }
            transpose(picked);
            for (size_t i = first; i < std::min(count, first + 8); i++)
                _mm256_storeu_si256((__m256i *)&out[i * stride] + part, picked[i - first]);
        }
    }
}
#endif

template <class T>
void look_up(T &out, const T *table, size_t entries, uint32_t index) {
#ifdef __x86_64__
    if (has_avx2())
        return scan_avx2(out, table, entries, index);
#endif
    scan<16>(out, table, entries, index);
}

// out[i·stride] = table[indices[i]]. Seven more indices must be readable after the last.
template <class T>
void look_up(T *out, size_t stride, const T *table, size_t entries, const uint32_t *indices,
             size_t count) {
#ifdef __x86_64__
    if (count >= 6 && entries >= 8 && has_avx2())
        return permute_avx2(out, stride, table, entries, indices, count);
#endif
    for (size_t i = 0; i < count; i++)
        look_up(out[i * stride], table, entries, indices[i]);
}

} // namespace pfe::batch
