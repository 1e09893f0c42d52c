/* Proves that the functions of lanes/limbs.hpp never overflow, by running them on intervals.
 *
 * It prints "proved", or what failed. An argument raises that limit beyond what holds.
 * LANE_REGISTERS is that of the real lane, since it decides how a product is split.
 */
#include "lanes/limbs.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

using namespace pfe;

namespace {

using Big = __int128;
constexpr Big WORD = Big(1) << 64;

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
};

template <class C>
struct Proof : lanes::LimbField<C, Intervals> {
    using F = lanes::LimbField<C, Intervals>;
    using F::N, F::unit;
    using Limbs = typename F::Limbs;
    using Columns = typename F::Columns;

    static void fill(Limbs &a, int bound) {
        for (int k = 0; k < N; k++)
            a[k] = {-bound * unit(k), bound * unit(k)};
    }

    static void require_bound_one(const Limbs &a) {
        for (int k = 0; k < N; k++)
            a[k].within(unit(k), "a result is beyond the bound 1");
    }

    static void products(int most) {
        Limbs a, half, rest;
        Columns out, other;
        fill(a, most), fill(half, most / 2), fill(rest, most - most / 2);
        F::multiply(out, a, a);
        F::multiply_add(out, a, a);
        F::square(other, half);
        F::finish_complex(out, other, other, half, rest, half, rest);
    }

    static void reduction(int most) {
        Columns t;
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                t[i + j].low = -(t[i + j].high += Big(most) * unit(i) * unit(j));
        Limbs out;
        F::reduce(out, t);
        require_bound_one(out);
    }

    // The multiple of p that is taken off follows the top limb, so that is tried in short
    // stretches.
    static void tidying(int most) {
        const Big top = unit(N - 1), stretch = top / 32;
        for (Big first = -most * top; first <= most * top; first += stretch) {
            Limbs a, out;
            fill(a, most);
            a[N - 1] = {first, first + stretch};
            F::tidy(out, a);
            require_bound_one(out);
            out[N - 1].within(top / 2 - 2, "a tidied element may reach p");
            typename F::Words words;
            F::to_words(words, out);
        }
    }

    static void loading() {
        const Big top = F::modulus().w[F::WORDS - 1], stretch = top >> (F::EXTRA_BITS + 4);
        for (Big first = 0; first <= top; first += stretch) {
            typename F::Words words;
            std::fill_n(words, F::WORDS, Interval{0, WORD - 1});
            words[F::WORDS - 1] = {first, first + stretch};
            Limbs out;
            F::from_words(out, words);
            require_bound_one(out);
        }
    }

    static void run(const std::string &raised) {
        products(F::MOST_LIMB_BOUND + (raised == "limbs"));
        reduction(F::MOST_COLUMN_BOUND * (raised == "columns" ? 2 : 1));
        tidying(F::MOST_LIMB_BOUND);
        loading();
    }
};

} // namespace

int main(int count, char **arguments) {
    const bool is_bn = std::string(arguments[1]) == "bn254";
    (is_bn ? Proof<Bn254>::run : Proof<Bls12381>::run)(count > 2 ? arguments[2] : "");
    std::puts("proved");
}
