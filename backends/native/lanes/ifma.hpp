// The lanes for x86-64 with AVX-512 IFMA, of eight words and of four. See lane.hpp.
#pragma once

#include "avx2.hpp"
#include "avx512.hpp"

namespace pfe::lanes {

struct Ifma : Avx512 {
    static constexpr const char *NAME = "AVX-512 IFMA lanes";

    static Vector add_low(Vector sum, Vector a, Vector b) {
        return Vector(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
    }

    static Vector add_high(Vector sum, Vector a, Vector b) {
        return Vector(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
    }

    template <int BITS>
    static Vector signed_shift(Vector a) {
        return Vector(_mm512_maskz_srai_epi64(0xff, __m512i(a), BITS));
    }
};

struct HalfIfma : Avx2 {
    static constexpr const char *NAME = "half of the AVX-512 IFMA lanes";

    static Vector add_low(Vector sum, Vector a, Vector b) {
        return Vector(_mm256_madd52lo_epu64(__m256i(sum), __m256i(a), __m256i(b)));
    }

    static Vector add_high(Vector sum, Vector a, Vector b) {
        return Vector(_mm256_madd52hi_epu64(__m256i(sum), __m256i(a), __m256i(b)));
    }

    template <int BITS>
    static Vector signed_shift(Vector a) {
        return Vector(_mm256_srai_epi64(__m256i(a), BITS));
    }

    static void pin(Vector &value) { __asm__("" : "+v"(value)); }
};

} // namespace pfe::lanes
