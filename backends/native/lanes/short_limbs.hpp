/* A prime field in limbs of 27 or 28 bits, for lanes that multiply the low halves of words. See
 * radix.hpp. Constant time.
 *
 * Limbs:   only the low half of a limb's word counts.
 * Columns: they have the bound K if they are no larger than those of K products of limbs of
 *          bound 1.
 */
#pragma once

#include "radix.hpp"

namespace pfe::lanes {

// BN254's larger ξ needs more room in the columns.
template <class C, class L>
struct ShortLimbs : Radix<C, C::IS_BN ? 27 : 28> {
    using Lane = L;
    using R = Radix<C, C::IS_BN ? 27 : 28>;
    using R::BITS, R::N, R::MASK, R::WORDS, R::EXTRA_BITS;
    using Plain = typename R::Plain;
    using Vector = typename Lane::Vector;
    using Limbs = Vector[N];
    using Columns = Vector[2 * N - 1];
    using Words = Vector[WORDS];
    using Digits = std::array<int64_t, N>;
    static constexpr int MOST_LIMB_BOUND = (1 << (32 - BITS)) - 1;
    static constexpr int MOST_COLUMN_BOUND = C::IS_BN ? 224 : 36;
    static constexpr int64_t HALF = 1 << (BITS - 1);

    static constexpr Digits digits(const Plain &number) {
        Digits out{};
        for (int k = 0, carry = 0; k < N; k++) {
            out[k] = int64_t(number.bits(BITS * k, BITS)) + carry;
            carry = out[k] >= HALF;
            out[k] -= 2 * HALF * carry;
        }
        return out;
    }

    static constexpr int64_t unit(int k) { return k + 1 < N ? HALF : 2 * digits(R::modulus())[k]; }

    template <class Bound>
    static Bound product_bound(const Bound &a, const Bound &b) {
        return a * b;
    }

    // In a table, two limbs take so many words.
    static constexpr int PAIR_WORDS = 1;
    static void pack(Vector *pair, Vector a, Vector b) { *pair = a << 32 >> 32 | b << 32; }
    static Vector first_of(const Vector *pair) { return *pair; }
    static Vector second_of(const Vector *pair) { return *pair >> 32; }

    [[gnu::noinline]] static void multiply(Columns &out, const Limbs &a, const Limbs &b) {
        convolve<false>(out, at(a), at(b), into(out));
    }

    [[gnu::noinline]] static void multiply_add(Columns &out, const Limbs &a, const Limbs &b) {
        convolve<true>(out, at(a), at(b), into(out));
    }

    // The last of Karatsuba's three products in Fp2. It adds the two parts of each factor, and
    // takes the product of the real parts in `re`, and that of the imaginary parts in `high`.
    [[gnu::noinline]] static void finish_complex(Columns &re, Columns &im, const Columns &high,
                                                 const Limbs &a0, const Limbs &a1, const Limbs &b0,
                                                 const Limbs &b1) {
        convolve<false>(
            im, [&](int k) { return a0[k] + a1[k]; }, [&](int k) { return b0[k] + b1[k]; },
            [&](int k, Vector both) {
                const Vector low = re[k], top = high[k];
                im[k] = both - low - top;
                re[k] = low - top;
            });
    }

    // It doubles its factor.
    [[gnu::noinline]] static void square(Columns &out, const Limbs &a) {
        Limbs twice;
        PFE_UNROLLED
        for (int i = 0; i < N; i++)
            twice[i] = a[i] + a[i];
        PFE_UNROLLED
        for (int k = 0; k < 2 * N - 1; k++) {
            const int middle = k / 2;
            Vector sum = Lane::multiply(k % 2 ? twice[middle] : a[middle], a[k - middle]);
            PFE_UNROLLED
            for (int i = k < N ? 0 : k - N + 1; i < middle; i++)
                accumulate(sum, twice[i], a[k - i]);
            out[k] = sum;
        }
    }

    /* out = t/R modulo p, with the bound 1.
     *
     * Each of Montgomery's quotient digits waits for the last, so only two are taken. The columns
     * below them are carried, and folded in as multiples of their own weights modulo p.
     */
    [[gnu::noinline]] static void reduce(Limbs &out, const Columns &t) {
        const Constants &c = in_memory<Constants>();
        Vector digits[N];
        Carry carry(c);
        PFE_UNROLLED
        for (int k = 0; k < FOLDED; k++)
            digits[k] = carry.unsigned_digit(t[k]);
        PFE_UNROLLED
        for (int j = 0; j <= N; j++) {
            Vector sum = t[FOLDED + j];
            PFE_UNROLLED
            for (int k = 0; k < FOLDED; k++)
                if (j < N)
                    accumulate(sum, digits[k], c.folds[j][k]);
            PFE_UNROLLED
            for (int i = 0; i < 2; i++)
                if (i < j && j - i < N)
                    accumulate(sum, digits[FOLDED + i], c.p[j - i]);
            if (j < 2) {
                const Vector m = Lane::multiply_low(carry.with(sum), c.minus_inverse) & c.mask;
                accumulate(sum, digits[FOLDED + j] = m, c.p[0]);
                carry.unsigned_digit(sum);
            } else {
                out[j - 2] = carry.signed_digit(sum);
            }
        }
        out[N - 1] = carry.with(c.zero);
    }

    // The same element, with the bound 1 and a magnitude below p. So zero has only zeros.
    [[gnu::noinline]] static void tidy(Limbs &out, const Limbs &a) {
        const Constants &c = in_memory<Constants>();
        subtract_nearest(c, out, [&](int k) { return Lane::multiply(a[k], c.one); });
    }

    // From the words of an element in memory, which is below p.
    [[gnu::noinline]] static void from_words(Limbs &out, const Words &words) {
        const Constants &c = in_memory<Constants>();
        subtract_nearest(c, out, [&](int k) { return R::digit_of(words, k, c.mask); });
    }

    // The reverse, for limbs from tidy. To a value in (-p, p) it adds the one multiple of p that
    // clears its lowest EXTRA_BITS bits and leaves it in [0, 2^EXTRA_BITS·p).
    [[gnu::noinline]] static void to_words(Words &words, const Limbs &a) {
        const Constants &c = in_memory<Constants>();
        Limbs wide;
        Carry sign(c), carry(c);
        PFE_UNROLLED
        for (int k = 0; k < N; k++)
            sign.unsigned_digit(wide[k] = Lane::multiply(a[k], c.one));
        const Vector minus_one_if_negative = sign.with(c.zero);
        const Vector lowest = Lane::multiply_low(wide[0], c.minus_inverse) + minus_one_if_negative;
        const Vector m = (lowest & c.extra_mask) - minus_one_if_negative;
        PFE_UNROLLED
        for (int k = 0; k < N; k++)
            R::put_digit(words, k, carry.unsigned_digit(wide[k] + Lane::multiply(m, c.p[k])));
    }

  private:
    static constexpr int FOLDED = N - 2, RECIPROCAL_BITS = 40;
    static constexpr uint64_t BIAS = uint64_t(1) << 63;

    // number/2^BITS modulo p.
    static constexpr Plain lowered(Plain number) {
        const Plain p = R::modulus();
        for (int bit = 0; bit < BITS; bit++)
            number = number.w[0] & 1 ? p - (p - number).halved() : number.halved();
        return number;
    }

    struct Constants {
        Vector folds[N][FOLDED], p[N], minus_inverse, minus_reciprocal, zero, one, half, mask;
        Vector extra_mask, carry_start, unsigned_bias, signed_bias, rounding, quotient_bias;

        constexpr Constants()
            : folds(), p(), minus_inverse(Lane::all(R::minus_inverse())),
              minus_reciprocal(Lane::all(-R::reciprocal(RECIPROCAL_BITS))), zero(Lane::all(0)),
              one(Lane::all(1)), half(Lane::all(HALF)), mask(Lane::all(MASK)),
              extra_mask(Lane::all((1 << EXTRA_BITS) - 1)), carry_start(Lane::all(BIAS >> BITS)),
              unsigned_bias(Lane::all(BIAS - (BIAS >> BITS))),
              signed_bias(Lane::all(BIAS - (BIAS >> BITS) + HALF)),
              rounding(Lane::all(BIAS / 2 + (int64_t(1) << (RECIPROCAL_BITS - 1)))),
              quotient_bias(Lane::all(BIAS / 2 >> RECIPROCAL_BITS)) {
            for (int j = 0; j < N; j++)
                p[j] = Lane::all(digits(R::modulus())[j]);
            Plain weight{{1}};
            for (int k = FOLDED; k-- > 0;) {
                const Digits fold = digits(weight = lowered(weight));
                for (int j = 0; j < N; j++)
                    folds[j][k] = Lane::all(fold[j]);
            }
        }
    };

    // Cuts columns into digits, from the lowest. AVX2 has no signed shift of a word, so a bias
    // keeps what is shifted positive.
    class Carry {
      public:
        explicit Carry(const Constants &c) : c_(c), biased_(c.carry_start) {}
        Vector with(Vector column) const { return column - c_.carry_start + biased_; }
        Vector unsigned_digit(Vector column) { return cut(column + c_.unsigned_bias); }
        Vector signed_digit(Vector column) { return cut(column + c_.signed_bias) - c_.half; }

      private:
        Vector cut(Vector sum) {
            Lane::pin(sum);
            sum = sum + biased_;
            biased_ = sum >> BITS;
            return sum & c_.mask;
        }

        const Constants &c_;
        Vector biased_;
    };

    static auto at(const Limbs &a) {
        return [&a](int k) { return a[k]; };
    }

    static auto into(Columns &out) {
        return [&out](int k, Vector column) { out[k] = column; };
    }

    static void accumulate(Vector &sum, Vector a, Vector b) {
        sum = sum + Lane::multiply(a, b);
        Lane::pin(sum);
    }

    // Takes off the multiple of p that is nearest, as far as the top limb tells.
    template <class Limb>
    [[gnu::always_inline]] static void subtract_nearest(const Constants &c, Limbs &out, Limb limb) {
        const Vector top = limb(N - 1), scaled = Lane::multiply(top, c.minus_reciprocal);
        const Vector m = ((scaled + c.rounding) >> RECIPROCAL_BITS) - c.quotient_bias;
        Carry carry(c);
        PFE_UNROLLED
        for (int k = 0; k < N - 1; k++)
            out[k] = carry.signed_digit(limb(k) + Lane::multiply(m, c.p[k]));
        out[N - 1] = carry.with(top + Lane::multiply(m, c.p[N - 1]));
    }

    // Calls finish(k, column) for the columns of a·b, plus those of `partial` if ADD. As much of a
    // as fits is in registers at a time, beside as many running columns. The rest wait in
    // `partial`.
    template <bool ADD, class A, class B, class Finish>
    [[gnu::always_inline]] static void convolve(Columns &partial, A a, B b, Finish finish) {
        constexpr int SPAN = 2 * N < Lane::REGISTERS ? N : N / 2;
        PFE_UNROLLED
        for (int first = 0; first < N; first += SPAN) {
            Vector held[SPAN], sums[N + SPAN - 1];
            PFE_UNROLLED
            for (int i = 0; i < SPAN; i++)
                held[i] = a(first + i);
            PFE_UNROLLED
            for (int j = 0; j < N + SPAN - 1; j++) {
                const Vector factor = b(j < N ? j : 0);
                PFE_UNROLLED
                for (int i = 0; i < SPAN; i++) {
                    if (j >= N)
                        continue;
                    const bool starts = j == 0 || i == SPAN - 1;
                    if (!starts)
                        accumulate(sums[i + j], held[i], factor);
                    else if (ADD || (first && i + j < N - 1))
                        accumulate(sums[i + j] = partial[first + i + j], held[i], factor);
                    else
                        sums[i + j] = Lane::multiply(held[i], factor);
                }
                if (first + SPAN == N || j < SPAN)
                    finish(first + j, sums[j]);
                else
                    partial[j] = sums[j];
                __asm__ __volatile__("" : : : "memory"); // or GCC keeps b's limbs, and spills
            }
        }
    }
};

} // namespace pfe::lanes
