/* A prime field in limbs of 52 bits, for lanes that add half of a 52-bit product to a word. See
 * radix.hpp. Constant time.
 *
 * Factors: those lanes take only the low 52 bits of a factor, and no sign. So each factor first
 *          gains a multiple of p that makes it positive, and is carried.
 * Columns: they have the bound K if they are no larger than those of K products. Carried factors
 *          are unrelated to the sums that they came from, so nothing cancels in Karatsuba's method.
 */
#pragma once

#include "radix.hpp"

namespace pfe::lanes {

template <class C, class L>
struct LongLimbs : Radix<C, 52> {
    using Lane = L;
    using R = Radix<C, 52>;
    using R::BITS, R::N, R::MASK, R::WORDS, R::EXTRA_BITS;
    using Vector = typename Lane::Vector;
    using Limbs = Vector[N];
    using Columns = Vector[2 * N - 1];
    using Words = Vector[WORDS];
    static_assert(!C::IS_BN, "five limbs leave BN254's sums no room");
    static constexpr int MOST_LIMB_BOUND = 15, MOST_COLUMN_BOUND = 128;

    // Digit k of p·2^shift.
    static constexpr int64_t digit_of_p(int k, int shift = 0) {
        const auto p = R::modulus();
        return k ? p.bits(BITS * k - shift, BITS) : p.w[0] << shift & MASK;
    }

    static constexpr int64_t unit(int k) { return k + 1 < N ? MASK : 2 * digit_of_p(k); }

    template <class Bound>
    static Bound product_bound(const Bound &, const Bound &) {
        return Bound::unit();
    }

    // In a table, two limbs take so many words.
    static constexpr int PAIR_WORDS = 2;
    static void pack(Vector *pair, Vector a, Vector b) { pair[0] = a, pair[1] = b; }
    static Vector first_of(const Vector *pair) { return pair[0]; }
    static Vector second_of(const Vector *pair) { return pair[1]; }

    // The same element as a factor, whose top limb is below 2^26.
    template <class Limb>
    [[gnu::always_inline]] static void make_factor(Limbs &out, Limb limb) {
        const Constants &c = in_memory<Constants>();
        PFE_UNROLLED
        for (int k = 0; k < N; k++)
            out[k] = limb(k) + c.lift[k];
        PFE_UNROLLED
        for (int k = 1; k < N; k++)
            out[k] = out[k] + carry_of(out[k - 1]);
    }

    [[gnu::noinline]] static void multiply(Columns &out, const Limbs &a, const Limbs &b) {
        convolve(at(a), at(b), zero, [&](int k, Vector column) { out[k] = column; });
    }

    [[gnu::noinline]] static void multiply_add(Columns &out, const Limbs &a, const Limbs &b) {
        convolve(at(a), at(b), at(out), [&](int k, Vector column) { out[k] = column; });
    }

    // The last of Karatsuba's three products in Fp2, as in short_limbs.hpp.
    [[gnu::noinline]] static void finish_complex(Columns &re, Columns &im, const Columns &high,
                                                 const Limbs &a0, const Limbs &a1, const Limbs &b0,
                                                 const Limbs &b1) {
        auto finish = [&](int k, Vector both) {
            const Vector low = re[k], top = high[k];
            im[k] = both - low - top;
            re[k] = low - top;
        };
        convolve([&](int k) { return a0[k] + a1[k]; }, [&](int k) { return b0[k] + b1[k]; }, zero,
                 finish);
    }

    [[gnu::noinline]] static void square(Columns &out, const Limbs &limbs) {
        Limbs a;
        make_factor(a, at(limbs));
        Columns sums = {};
        PFE_UNROLLED
        for (int i = 0; i < N; i++) {
            PFE_UNROLLED
            for (int j = i + 1; j < N; j++)
                add_product(sums + i + j, a[i], a[j]);
        }
        PFE_UNROLLED
        for (int k = 0; k < 2 * N - 1; k++) {
            const Vector twice = sums[k] + sums[k], middle = a[k / 2];
            out[k] = k % 2 ? Lane::add_high(twice, middle, middle)
                           : Lane::add_low(twice, middle, middle);
        }
    }

    // out = t/R modulo p, with the bound 1, by Montgomery's method.
    [[gnu::noinline]] static void reduce(Limbs &out, const Columns &t) {
        const Constants &c = in_memory<Constants>();
        Vector sums[2 * N];
        PFE_UNROLLED
        for (int k = 0; k < 2 * N; k++)
            sums[k] = k < 2 * N - 1 ? t[k] : zero(k);
        PFE_UNROLLED
        for (int k = 0; k < N; k++) {
            const Vector m = Lane::add_low(zero(k), sums[k], c.minus_inverse);
            // The low half of m·p[0] would round this column up to a multiple of 2^52.
            const Vector carry = Lane::add_high(carry_of(sums[k] + c.mask), m, c.p[0]);
            PFE_UNROLLED
            for (int j = 1; j < N; j++)
                add_product(sums + k + j, m, c.p[j]);
            sums[k + 1] = sums[k + 1] + carry;
        }
        carry_into(out, sums + N, c);
    }

    // The same element, with the bound 1 and a magnitude below p. So zero has only zeros.
    [[gnu::noinline]] static void tidy(Limbs &out, const Limbs &a) { subtract_nearest(out, at(a)); }

    // From the words of an element in memory, which is below p.
    [[gnu::noinline]] static void from_words(Limbs &out, const Words &words) {
        const Vector mask = in_memory<Constants>().mask;
        subtract_nearest(out, [&](int k) { return R::digit_of(words, k, mask); });
    }

    // The reverse, for limbs from tidy, as in short_limbs.hpp.
    [[gnu::noinline]] static void to_words(Words &words, const Limbs &a) {
        const Constants &c = in_memory<Constants>();
        const Vector minus_one_if_negative = carry_of(a[N - 1]);
        const Vector lowest = Lane::add_low(minus_one_if_negative, a[0], c.minus_inverse);
        Limbs digits;
        add_multiple(digits, at(a), (lowest & c.extra_mask) - minus_one_if_negative);
        PFE_UNROLLED
        for (int k = 0; k < N; k++)
            R::put_digit(words, k, digits[k]);
    }

  private:
    // A factor gains 2^LIFT_BITS·p, which is more than limbs of the largest bound can hold.
    static constexpr int LIFT_BITS = 5;

    struct Constants {
        Vector p[N], lift[N], largest[N], minus_inverse, reciprocal, rounded_top, mask, extra_mask;

        constexpr Constants()
            : p(), lift(), largest(), minus_inverse(Lane::all(R::minus_inverse())),
              reciprocal(Lane::all(R::reciprocal(BITS))),
              rounded_top(Lane::all(digit_of_p(N - 1, EXTRA_BITS) + digit_of_p(N - 1) / 2)),
              mask(Lane::all(MASK)), extra_mask(Lane::all((int64_t(1) << EXTRA_BITS) - 1)) {
            for (int k = 0; k < N; k++) {
                p[k] = Lane::all(digit_of_p(k));
                lift[k] = Lane::all(digit_of_p(k, LIFT_BITS));
                largest[k] = Lane::all(digit_of_p(k, EXTRA_BITS));
            }
        }
    };

    static auto at(const Vector *a) {
        return [a](int k) { return a[k]; };
    }

    static Vector zero(int) { return Lane::all(0); }
    static Vector carry_of(Vector column) { return Lane::template signed_shift<BITS>(column); }

    // To two neighbouring columns.
    [[gnu::always_inline]] static void add_product(Vector *two, Vector a, Vector b) {
        two[0] = Lane::add_low(two[0], a, b);
        two[1] = Lane::add_high(two[1], a, b);
    }

    // Only the top limb keeps a sign.
    [[gnu::always_inline]] static void carry_into(Limbs &out, Vector *sums, const Constants &c) {
        PFE_UNROLLED
        for (int k = 0; k < N - 1; k++) {
            sums[k + 1] = sums[k + 1] + carry_of(sums[k]);
            out[k] = sums[k] & c.mask;
        }
        out[N - 1] = sums[N - 1];
    }

    // Adds m·p, for an m below 2^(EXTRA_BITS + 1).
    template <class Limb>
    [[gnu::always_inline]] static void add_multiple(Limbs &out, Limb limb, Vector m) {
        static_assert(digit_of_p(N - 1) << (EXTRA_BITS + 1) <= MASK, "or it has a high half");
        const Constants &c = in_memory<Constants>();
        Limbs sums;
        PFE_UNROLLED
        for (int k = 0; k < N; k++) {
            sums[k] = Lane::add_low(limb(k), m, c.p[k]);
            if (k > 0)
                sums[k] = Lane::add_high(sums[k], m, c.p[k - 1]);
        }
        carry_into(out, sums, c);
    }

    // Takes off the multiple of p that is nearest, as far as the top limb tells. No factor may be
    // negative, so it takes off the largest that there could be, and then adds some back.
    template <class Limb>
    [[gnu::always_inline]] static void subtract_nearest(Limbs &out, Limb limb) {
        const Constants &c = in_memory<Constants>();
        const Vector back = Lane::add_high(zero(0), c.rounded_top - limb(N - 1), c.reciprocal);
        add_multiple(out, [&](int k) { return limb(k) - c.largest[k]; }, back);
    }

    // Calls finish(k, column) for the columns of a·b, each added to start(k). The product of the
    // top limbs has no high half.
    template <class A, class B, class Start, class Finish>
    [[gnu::always_inline]] static void convolve(A left, B right, Start start, Finish finish) {
        Limbs a, b;
        make_factor(a, left);
        make_factor(b, right);
        Vector sums[2 * N];
        PFE_UNROLLED
        for (int k = 0; k < N; k++)
            sums[k] = start(k);
        PFE_UNROLLED
        for (int j = 0; j < N; j++) {
            sums[N + j] = j < N - 1 ? start(N + j) : zero(j);
            PFE_UNROLLED
            for (int i = 0; i < N; i++)
                add_product(sums + i + j, a[i], b[j]);
            finish(j, sums[j]);
        }
        PFE_UNROLLED
        for (int k = N; k < 2 * N - 1; k++)
            finish(k, sums[k]);
    }
};

} // namespace pfe::lanes
