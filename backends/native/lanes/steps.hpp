// Secret points that stay in lanes from one step to the next, and the tables that they add from.
// T is Fp for G1, and Fp2 for G2. Constant time.
#pragma once

#include "field.hpp"

namespace pfe::lanes {

template <class T>
struct Point {
    T x, y;

    void load(const Places<FieldOf<T>> &from, int index = 0) {
        lanes::load(x, from, 2 * index);
        lanes::load(y, from, 2 * index + 1);
    }

    void store(const Places<FieldOf<T>> &to, int index = 0) {
        lanes::store(to, 2 * index, x);
        lanes::store(to, 2 * index + 1, y);
    }
};

// Affine steps, with one inversion for all the points of a call. None may be the identity.
template <class T>
class Steps {
  public:
    explicit Steps(size_t capacity) : slopes_(capacity) {}

    // Each call adds one to the bound of y.
    [[gnu::noinline]] void twice(Point<T> *points, size_t count) {
        for (size_t i = 0; i < count; i++)
            slopes_.set(i, points[i].y + points[i].y);
        slopes_.invert(count);
        for (size_t i = 0; i < count; i++) {
            Point<T> &a = points[i];
            const T slope = slopes_.quotient(scaled<3>(squared(a.x)), i), x = a.x;
            tidy(a.x, squared(slope) - x - x);
            a.y = slope * (x - a.x) - a.y;
        }
    }

    // For a term of the bound 1 that is neither its point nor the negative. y then has the bound 2.
    [[gnu::noinline]] void add(Point<T> *points, const Point<T> *terms, size_t count) {
        for (size_t i = 0; i < count; i++)
            slopes_.set(i, terms[i].x - points[i].x);
        slopes_.invert(count);
        for (size_t i = 0; i < count; i++) {
            Point<T> &a = points[i];
            const Point<T> &b = terms[i];
            const T slope = slopes_.quotient(b.y - a.y, i);
            tidy(a.x, squared(slope) - a.x - b.x);
            a.y = slope * (b.x - a.x) - b.y;
        }
    }

  private:
    Divider<T> slopes_;
};

// A secret number of 256 bits in each lane.
template <class F>
class SecretBits {
    using Vector = typename F::Vector;

  public:
    void load(const Places<F> &from) {
        F::Lane::gather(words_, from, 0);
        F::Lane::gather(words_ + 2, from, 2);
    }

    Vector run(size_t start, size_t count) const {
        const size_t word = start / 64, shift = start % 64;
        Vector bits = words_[word] >> shift;
        if (shift + count > 64)
            bits |= words_[word + 1] << (64 - shift);
        return bits & F::Lane::all((1 << count) - 1);
    }

  private:
    Vector words_[4];
};

/* The sums ±B₀ ± B₁ ± ... of BITS points, picked by a secret digit whose set bits mean plus.
 *
 * Only those with the top bit set are stored, since the others are their negatives. Each limb of x
 * is packed with that of y.
 */
template <class T, size_t BITS>
class SignedSums {
    using F = FieldOf<T>;
    using Lane = typename F::Lane;
    using Vector = typename F::Vector;

  public:
    static constexpr size_t ENTRIES = size_t(1) << (BITS - 1);

    [[gnu::noinline]] void set(size_t entry, const Point<T> &point) {
        int part = 0;
        auto pack = [&](const Fp<F> &x, const Fp<F> &y) {
            x[BOUND].require(1);
            y[BOUND].require(1);
            for (int k = 0; k < F::N; k++)
                F::pack(words_[part][entry] + k * PAIR, x[k], y[k]);
            part++;
        };
        each_part(pack, point.x, point.y);
    }

    // It reads every entry.
    [[gnu::noinline]] void pick(Point<T> &out, const Vector &digit) const {
        const Vector negative = Lane::when_zero(digit >> (BITS - 1));
        const Vector index = (digit ^ negative) & Lane::all(ENTRIES - 1);
        int part = 0;
        auto unpack = [&](Fp<F> &x, Fp<F> &y) {
            for (int first = 0; first < F::N; first += SPAN) {
                Vector found[SPAN * PAIR] = {}, distance = index;
                for (size_t entry = 0; entry < ENTRIES; entry++, distance -= 1) {
                    const Vector mask = Lane::when_zero(distance);
                    PFE_UNROLLED
                    for (int i = 0; i < SPAN * PAIR; i++)
                        found[i] |= words_[part][entry][first * PAIR + i] & mask;
                }
                PFE_UNROLLED
                for (int k = 0; k < SPAN; k++) {
                    x.set(first + k, F::first_of(found + k * PAIR));
                    y.set(first + k, (F::second_of(found + k * PAIR) ^ negative) - negative);
                }
            }
            x.set(BOUND, Lane::Bound::unit());
            y.set(BOUND, Lane::Bound::unit());
            part++;
        };
        each_part(unpack, out.x, out.y);
    }

  private:
    static constexpr int SPAN = F::N / 2; // limbs that are gathered in registers at a time
    static constexpr int PAIR = F::PAIR_WORDS;
    static_assert(F::N % 2 == 0);

    Vector words_[DEGREE<T>][ENTRIES][F::N * PAIR];
};

} // namespace pfe::lanes
