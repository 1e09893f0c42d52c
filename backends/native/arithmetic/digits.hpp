// Tables of multiples, and the digits of a secret scalar that pick from them. Constant time.
#pragma once

#include "carries.hpp"

namespace pfe {

// Window i of a point P holds the odd multiples d·2^(bits·i)·P, for 0 < d < 2^bits.
struct Windows {
    size_t bits, scalar_bits = 255;

    PFE_SHARED size_t count() const { return divide_up(scalar_bits, bits); }
    PFE_SHARED size_t entries() const { return size_t(1) << (bits - 1); }
    PFE_SHARED size_t points() const { return count() * entries(); }
    // Those that these scalars reach.
    PFE_SHARED Windows used_by(const pfe_array &scalars) const {
        return {bits, scalars.form == PFE_FITS_INT64 ? 64 : scalar_bits};
    }
};

/* A scalar k as ±Σ dᵢ·2^(bits·i), with every digit dᵢ odd, so that none is zero (Joye and Tunstall,
 * AFRICACRYPT 2009). An even k is written as -(q - k), and so zero as -q.
 *
 * Of a `small` scalar, one that fits in int64, the magnitude is taken instead. An even one is
 * rounded up, and the caller takes one off.
 */
struct OddDigits {
    static constexpr int N = 256 / WORD_BITS;
    Number<N> size;
    Word negated; // a mask

    PFE_INLINE void set(const Number<N> &k, const Number<N> &order, bool small) {
        subtract_words<N>(size.w, order.w, k.w);
        negated = small ? ~when_zero(k.w[N - 1]) : spread(~k.w[0] & 1);
        replace_when(~negated, size, k);
    }

    PFE_INLINE Word when_rounded_up() const { return spread(~size.w[0] & 1); }

    // With b the `bits` bits above bit bits·i, digit i is 2b + 1 - 2^bits, and the last one 2b + 1.
    // Gives the digit's entry in its window, and sets a mask if that is to be negated.
    PFE_INLINE Word entry(Windows used, size_t i, Word &negate) const {
        const Word b = size.bits(int(used.bits * i + 1), int(used.bits));
        const bool last = used.bits * (i + 1) >= used.scalar_bits;
        const Word negative = last ? 0 : spread(~b >> (used.bits - 1) & 1);
        negate = negative ^ negated;
        return (b ^ negative) & Word(used.entries() - 1);
    }
};

} // namespace pfe
