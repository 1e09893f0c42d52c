/* What the two forms of a field in lanes share: short_limbs.hpp and long_limbs.hpp.
 *
 * Limbs:   an element a is a·R modulo p, as Σ limb[k]·2^(BITS·k), with R = 2^(BITS·N). Limbs are
 *          signed, and sums and differences need no carry and no reduction.
 * Columns: a product before its reduction has 2N - 1 columns, of whole words. They may wrap on the
 *          way, so long as what is reduced in the end fits.
 * Bounds:  limbs have the bound B if |limb[k]| <= B·unit(k). Each form says what the bound of
 *          columns means, and has a limit for each. formulas.hpp counts both.
 * Proof:   tests/native/lane_limbs.cpp runs a form's very functions on intervals, at the largest
 *          bounds allowed, to show that nothing overflows and that results have the bound 1.
 */
#pragma once

#include "arithmetic/field.hpp"

#include <array>

#define PFE_UNROLLED _Pragma("GCC unroll 32")

namespace pfe::lanes {

template <class C, int LIMB_BITS>
struct Radix {
    using Curve = C;
    using Plain = typename pfe::Fp<C>::Plain;
    static constexpr int BITS = LIMB_BITS, N = 8 * C::FIELD_BYTES / BITS + 1;
    static constexpr int64_t MASK = (int64_t(1) << BITS) - 1;
    // An element in memory has so many words, and its R is so many bits shorter.
    static constexpr int WORDS = C::FIELD_BYTES / 8, EXTRA_BITS = BITS * N - 64 * WORDS;

    static constexpr Plain modulus() { return pfe::Fp<C>::modulus(); }
    static constexpr int64_t minus_inverse() {
        return pfe::Fp<C>::minus_inverse(modulus().w[0]) & MASK;
    }

    // 2^bits/p, with p in the units of the top limb.
    static constexpr int64_t reciprocal(int bits) {
        return (DoubleWord(1) << (bits + 28)) / modulus().bits(BITS * (N - 1) - 28, 56);
    }

    // Digit k of words·2^EXTRA_BITS.
    template <class Vector>
    [[gnu::always_inline]] static Vector digit_of(const Vector *words, int k, Vector mask) {
        const int start = BITS * k - EXTRA_BITS, word = start / 64, shift = start % 64;
        if (start < 0)
            return words[0] << EXTRA_BITS & mask;
        if (k == N - 1)
            return words[word] >> shift;
        if (shift + BITS > 64)
            return (words[word] >> shift | words[word + 1] << (64 - shift)) & mask;
        return words[word] >> shift & mask;
    }

    // The reverse, for each k in turn.
    template <class Vector>
    [[gnu::always_inline]] static void put_digit(Vector *words, int k, Vector digit) {
        const int start = BITS * k - EXTRA_BITS, word = start / 64, shift = start % 64;
        if (start < 0)
            words[0] = digit >> EXTRA_BITS;
        else
            words[word] = shift ? words[word] | digit << shift : digit;
        if (shift + BITS > 64)
            words[word + 1] = digit >> (64 - shift);
    }
};

// Hidden from the optimiser, since GCC 12 would build each one in a register when it is used.
template <class Constants>
const Constants &in_memory() {
    static constexpr Constants values;
    const Constants *address = &values;
    __asm__("" : "+r"(address));
    return *address;
}

} // namespace pfe::lanes
