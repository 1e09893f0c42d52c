// The lane for x86-64: four 64-bit words to an AVX2 register.
#pragma once

#include "lane.hpp"

#include <array>
#include <immintrin.h>

namespace pfe::lanes {

struct Avx2 {
    static constexpr const char *NAME = "AVX2 lanes";
    static constexpr int COUNT = 4, REGISTERS = 16;
    using Bound = NoBound;
    using Places = std::array<const void *, COUNT>;
    typedef uint64_t Vector __attribute__((vector_size(32))); // sums wrap

    static constexpr Vector all(int64_t value) { return Vector{} + uint64_t(value); }

    // The product of the low halves, as signed numbers.
    static Vector multiply(Vector a, Vector b) {
        return Vector(_mm256_mul_epi32(__m256i(a), __m256i(b)));
    }

    // Only the low half of this one counts, so its factors may have any size.
    static Vector multiply_low(Vector a, Vector b) { return multiply(a, b); }

    // Puts the value in a vector register, and hides from the optimiser where it came from.
    // Without this, GCC 12 reorders a long sum of products, and spills them all.
    static void pin(Vector &value) { __asm__("" : "+x"(value)); }

    static Vector when_zero(Vector a) { return Vector(a == 0); }

    // Within each four lanes.
    template <int A, int B, int C, int D>
    static Vector permute(Vector a) {
        return Vector(_mm256_permute4x64_epi64(__m256i(a), A | B << 2 | C << 4 | D << 6));
    }

    // Words `first` and `first + 1` of each lane's own memory.
    static void gather(Vector *two, const Places &from, int first) {
        auto at = [&](int lane) { return (const __m128i *)((const uint64_t *)from[lane] + first); };
        const __m256i even = _mm256_loadu2_m128i(at(2), at(0));
        const __m256i odd = _mm256_loadu2_m128i(at(3), at(1));
        two[0] = Vector(_mm256_unpacklo_epi64(even, odd));
        two[1] = Vector(_mm256_unpackhi_epi64(even, odd));
    }

    static void scatter(const Places &to, int first, const Vector *two) {
        auto at = [&](int lane) { return (__m128i *)((uint64_t *)to[lane] + first); };
        _mm256_storeu2_m128i(at(2), at(0), _mm256_unpacklo_epi64(__m256i(two[0]), __m256i(two[1])));
        _mm256_storeu2_m128i(at(3), at(1), _mm256_unpackhi_epi64(__m256i(two[0]), __m256i(two[1])));
    }
};

} // namespace pfe::lanes
