// The lane for x86-64 with AVX-512: eight 64-bit words to a register. See avx2.hpp.
// The plain forms of the masked instructions here make GCC 12 warn of an unset value.
#pragma once

#include "lane.hpp"

#include <array>
#include <immintrin.h>

namespace pfe::lanes {

struct Avx512 {
    static constexpr const char *NAME = "AVX-512 lanes";
    static constexpr int COUNT = 8, REGISTERS = 32;
    using Bound = NoBound;
    using Places = std::array<const void *, COUNT>;
    typedef uint64_t Vector __attribute__((vector_size(64)));

    static constexpr Vector all(int64_t value) { return Vector{} + uint64_t(value); }

    static Vector multiply(Vector a, Vector b) {
        return Vector(_mm512_maskz_mul_epi32(0xff, __m512i(a), __m512i(b)));
    }

    static Vector multiply_low(Vector a, Vector b) { return multiply(a, b); }
    static void pin(Vector &value) { __asm__("" : "+v"(value)); }
    static Vector when_zero(Vector a) { return Vector(a == 0); }

    template <int A, int B, int C, int D>
    static Vector permute(Vector a) {
        return Vector(_mm512_maskz_permutex_epi64(0xff, __m512i(a), A | B << 2 | C << 4 | D << 6));
    }

    static void gather(Vector *two, const Places &from, int first) {
        auto every_other = [&](int lane) {
            __m512i out = _mm512_zextsi128_si512(_mm_loadu_si128(at(from[lane], first)));
            out = _mm512_inserti32x4(out, _mm_loadu_si128(at(from[lane + 2], first)), 1);
            out = _mm512_inserti32x4(out, _mm_loadu_si128(at(from[lane + 4], first)), 2);
            return Vector(_mm512_inserti32x4(out, _mm_loadu_si128(at(from[lane + 6], first)), 3));
        };
        const Vector even = every_other(0), odd = every_other(1);
        two[0] = lows(even, odd), two[1] = highs(even, odd);
    }

    static void scatter(const Places &to, int first, const Vector *two) {
        const Vector pairs[] = {lows(two[0], two[1]), highs(two[0], two[1])};
#pragma GCC unroll 8
        for (int lane = 0; lane < COUNT; lane++)
            _mm_storeu_si128(at(to[lane], first), ((const __m128i *)&pairs[lane % 2])[lane / 2]);
    }

  private:
    static __m128i *at(const void *place, int word) {
        return (__m128i *)((uint64_t *)place + word);
    }
    static Vector lows(Vector a, Vector b) {
        return Vector(_mm512_maskz_unpacklo_epi64(0xff, __m512i(a), __m512i(b)));
    }
    static Vector highs(Vector a, Vector b) {
        return Vector(_mm512_maskz_unpackhi_epi64(0xff, __m512i(a), __m512i(b)));
    }
};

} // namespace pfe::lanes
