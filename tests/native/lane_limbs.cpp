/* Proves that the functions of a form of limbs never overflow, by running them on intervals.
 *
 * It prints "proved", or what failed. An argument raises that limit beyond what holds.
 * CURVE, LIMBS and LANE_REGISTERS are those of the real lane. The last decides how a product is
 * split.
 */
#include "lanes/long_limbs.hpp"
#include "lanes/short_limbs.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

using namespace pfe;

namespace {

using Big = __int128;
constexpr Big WORD = Big(1) << 64, MASK_52 = (Big(1) << 52) - 1;

void require(bool condition, const char *what) {
    if (!condition) {
        std::puts(what);
        std::exit(1);
    }
}

// The word is one of these numbers, modulo 2^64.
struct Interval {
    Big low = 0, high = 0;

    // The same words, as the numbers from `least` on, which must then not wrap.
    Interval from(Big least, Big end, const char *what) const {
        const Big start = least + ((low - least) % WORD + WORD) % WORD;
        require(start + (high - low) < end, what);
        return {start, start + (high - low)};
    }
    Interval half() const { return from(INT32_MIN, Big(INT32_MAX) + 1, "a factor is too large"); }
    void within(Big most, const char *what) const { from(-most, most + 1, what); }

    Interval low_52() const {
        const bool same_above = low >> 52 == high >> 52;
        return same_above ? Interval{low & MASK_52, high & MASK_52} : Interval{0, MASK_52};
    }

    Interval operator+(Interval b) const { return {low + b.low, high + b.high}; }
    Interval operator-(Interval b) const { return {low - b.high, high - b.low}; }
    Interval operator&(Interval mask) const { return {0, mask.from(0, WORD, "a mask").high}; }
    Interval operator|(Interval) const { return {0, WORD - 1}; }
    Interval operator<<(int) const { return {0, WORD - 1}; }
    Interval operator>>(int bits) const {
        const Interval a = from(0, WORD, "a shifted word may have wrapped");
        return {a.low >> bits, a.high >> bits};
    }
};

struct Intervals {
    static constexpr int REGISTERS = LANE_REGISTERS;
    using Vector = Interval;

    static constexpr Interval all(int64_t value) { return {value, value}; }
    static void pin(Interval &) {}
    static Interval multiply_low(Interval, Interval) { return {0, WORD - 1}; }
    static Interval multiply(Interval a, Interval b) {
        a = a.half(), b = b.half();
        const auto [low, high] =
            std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
        return {low, high};
    }

    static Interval product_52(Interval a, Interval b) {
        a = a.low_52(), b = b.low_52();
        return {a.low * b.low, a.high * b.high};
    }
    static Interval add_low(Interval sum, Interval a, Interval b) {
        return sum + product_52(a, b).low_52();
    }
    static Interval add_high(Interval sum, Interval a, Interval b) {
        const Interval product = product_52(a, b);
        return sum + Interval{product.low >> 52, product.high >> 52};
    }
    template <int BITS>
    static Interval signed_shift(Interval a) {
        a = a.from(-WORD / 2, WORD / 2, "a shifted word may have wrapped");
        return {a.low >> BITS, a.high >> BITS};
    }
};

using F = lanes::LIMBS<CURVE, Intervals>;
using Limbs = F::Limbs;
using Columns = F::Columns;
constexpr int N = F::N;

void fill(Limbs &a, int bound) {
    for (int k = 0; k < N; k++)
        a[k] = {-bound * F::unit(k), bound * F::unit(k)};
}

void require_bound_one(const Limbs &a) {
    for (int k = 0; k < N; k++)
        a[k].within(F::unit(k), "a result is beyond the bound 1");
}

// Only long limbs are made into factors.
template <class C>
void factors(lanes::ShortLimbs<C, Intervals>, const Limbs &) {}

template <class C>
void factors(lanes::LongLimbs<C, Intervals> field, const Limbs &a) {
    Limbs factor;
    field.make_factor(factor, [&](int k) { return a[k]; });
    factor[N - 1].from(0, 1 << 26, "a factor is too large");
}

// The columns of bound 1.
template <class C>
void fill_product(lanes::ShortLimbs<C, Intervals>, Columns &t) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            t[i + j].high += Big(F::unit(i)) * F::unit(j);
}

template <class C>
void fill_product(lanes::LongLimbs<C, Intervals>, Columns &t) {
    Limbs a;
    fill(a, F::MOST_LIMB_BOUND);
    Columns square;
    F::multiply(t, a, a);
    F::square(square, a);
    for (int k = 0; k < 2 * N - 1; k++)
        square[k].within(t[k].high, "a square is larger than a product");
}

void products(int most) {
    Limbs a, half, rest;
    Columns out, other;
    fill(a, most), fill(half, most / 2), fill(rest, most - most / 2);
    factors(F(), a);
    F::multiply(out, a, a);
    F::multiply_add(out, a, a);
    F::square(other, half);
    F::finish_complex(out, other, other, half, rest, half, rest);
}

void reduction(int most) {
    Columns t;
    fill_product(F(), t);
    for (Interval &column : t)
        column = {-most * column.high, most * column.high};
    Limbs out;
    F::reduce(out, t);
    require_bound_one(out);
}

// The multiple of p that is taken off follows the top limb, so that is tried in short stretches.
void tidying(int most) {
    const Big top = F::unit(N - 1), stretch = top / 32;
    for (Big first = -most * top; first <= most * top; first += stretch) {
        Limbs a, out;
        fill(a, most);
        a[N - 1] = {first, first + stretch};
        F::tidy(out, a);
        require_bound_one(out);
        out[N - 1].within(top / 2 - 2, "a tidied element may reach p");
        F::Words words;
        F::to_words(words, out); // for overflow alone: test_lanes.py checks its value
    }
}

/* A stretch is a sixteenth of the way from one multiple of p to the next. With short limbs these
 * cover every element. Long limbs have 2^32 multiples, and the first and last thousands are tried:
 * the error of the reciprocal grows in a straight line, so it is largest at an end.
 */
void loading() {
    const Big top = F::modulus().w[F::WORDS - 1], stretch = top >> (F::EXTRA_BITS + 4);
    const Big reach = std::min(top, stretch << 17);
    for (const Big start : {Big(0), top - reach})
        for (Big first = start; first <= start + reach; first += stretch) {
            F::Words words;
            std::fill_n(words, F::WORDS, Interval{0, WORD - 1});
            words[F::WORDS - 1] = {first, std::min(top, first + stretch)};
            Limbs out;
            F::from_words(out, words);
            require_bound_one(out);
        }
}

} // namespace

int main(int count, char **arguments) {
    const std::string raised = count > 1 ? arguments[1] : "";
    products(F::MOST_LIMB_BOUND + (raised == "limbs"));
    reduction(F::MOST_COLUMN_BOUND * (raised == "columns" ? 2 : 1));
    tidying(F::MOST_LIMB_BOUND);
    loading();
    std::puts("proved");
}
