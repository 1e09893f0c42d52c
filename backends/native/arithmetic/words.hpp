// Words, masks and whole numbers. A GPU's words are narrow, with 32 bits, and a CPU's have 64.
#pragma once

#include "common/interface.hpp"

#ifdef __CUDACC__
#define PFE_UNROLL _Pragma("unroll")
#define PFE_ROLLED _Pragma("unroll 1")
#elif defined(__SANITIZE_ADDRESS__) // for the reason below
#define PFE_UNROLL
#define PFE_ROLLED
#else
#define PFE_UNROLL _Pragma("GCC unroll 12")
#define PFE_ROLLED
#endif

// With a sanitizer's checks in every copy, forced inlining takes minutes a file to compile.
#ifdef __SANITIZE_ADDRESS__
#define PFE_INLINE inline
#else
#define PFE_INLINE PFE_SHARED inline __attribute__((always_inline))
#endif

namespace pfe {

#ifdef PFE_NARROW_WORDS
using Word = uint32_t;
using DoubleWord = uint64_t;
#else
using Word = unsigned long long;
using DoubleWord = unsigned __int128;
#endif
constexpr int WORD_BITS = 8 * sizeof(Word);
constexpr bool NARROW = WORD_BITS == 32;

// All ones for 1, and zero for 0, hidden from an optimiser that would branch on it.
PFE_INLINE Word spread(Word bit) {
    Word mask = 0 - bit;
#ifndef __CUDACC__
    __asm__("" : "+r"(mask));
#endif
    return mask;
}

PFE_INLINE Word when_zero(Word word) { return spread((~word & (word - 1)) >> (WORD_BITS - 1)); }

// The next three treat any element as its words, and take constant time.
template <class T>
PFE_INLINE Word when_equal(const T &a, const T &b) {
    Word difference = 0;
    for (size_t i = 0; i < sizeof(T) / sizeof(Word); i++)
        difference |= reinterpret_cast<const Word *>(&a)[i] ^ reinterpret_cast<const Word *>(&b)[i];
    return when_zero(difference);
}

template <class T>
PFE_INLINE void replace_when(Word mask, T &out, const T &value) {
    Word *words = reinterpret_cast<Word *>(&out);
    for (size_t i = 0; i < sizeof(T) / sizeof(Word); i++)
        words[i] ^= (words[i] ^ reinterpret_cast<const Word *>(&value)[i]) & mask;
}

template <class T>
PFE_OUTLINED T pick(const T *table, size_t entries, Word index) {
    T out{};
    PFE_ROLLED
    for (size_t entry = 0; entry < entries; entry++) {
        const Word mask = when_zero(index ^ Word(entry));
        PFE_UNROLL
        for (size_t i = 0; i < sizeof(T) / sizeof(Word); i++)
            reinterpret_cast<Word *>(&out)[i] |=
                reinterpret_cast<const Word *>(table + entry)[i] & mask;
    }
    return out;
}

// A whole number of N words, lowest first. Its arithmetic here is for constants and public values.
template <int N>
struct Number {
    Word w[N];

    static PFE_SHARED constexpr Number from_hex(const char *hex) {
        Number out{};
        int length = 0;
        while (hex[length])
            length++;
        for (int i = 0; i < length; i++) {
            const char digit = hex[length - 1 - i];
            out.w[4 * i / WORD_BITS] |= Word(digit <= '9' ? digit - '0' : digit - 'a' + 10)
                                        << 4 * i % WORD_BITS;
        }
        return out;
    }

    // So many bits from a position. Constant time in the number.
    PFE_SHARED constexpr Word bits(int start, int count) const {
        const int i = start / WORD_BITS;
        const DoubleWord two =
            DoubleWord(i + 1 < N ? w[i + 1] : 0) << WORD_BITS | (i < N ? w[i] : 0);
        return Word(two >> start % WORD_BITS) & ((Word(1) << count) - 1);
    }

    PFE_SHARED constexpr bool operator<(const Number &other) const {
        for (int i = N - 1; i >= 0; i--)
            if (w[i] != other.w[i])
                return w[i] < other.w[i];
        return false;
    }

    PFE_SHARED constexpr Number operator-(const Number &other) const {
        Number out{};
        DoubleWord borrow = 0;
        for (int i = 0; i < N; i++) {
            const DoubleWord difference = DoubleWord(w[i]) - other.w[i] - borrow;
            out.w[i] = Word(difference);
            borrow = difference >> WORD_BITS & 1;
        }
        return out;
    }

    PFE_SHARED constexpr Number halved() const {
        Number out{};
        for (int i = 0; i < N; i++)
            out.w[i] = w[i] >> 1 | (i + 1 < N ? w[i + 1] << (WORD_BITS - 1) : 0);
        return out;
    }

    // This number times 2^power, modulo one whose top bit is clear.
    PFE_SHARED constexpr Number shifted(int power, const Number &modulus) const {
        Number out = *this;
        while (power-- > 0) {
            for (int i = N - 1; i >= 0; i--)
                out.w[i] = out.w[i] << 1 | (i > 0 ? out.w[i - 1] >> (WORD_BITS - 1) : 0);
            if (!(out < modulus))
                out = out - modulus;
        }
        return out;
    }
};

} // namespace pfe
