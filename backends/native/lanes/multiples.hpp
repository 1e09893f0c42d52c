// The inner loops of ladder.cpp, short_dot.cpp and dot.cpp in batch/, which say why no sum here is
// of equal or opposite points. Constant time.
#pragma once

#include "steps.hpp"
#include "sums.hpp"

namespace pfe::lanes {

// The tables and the secret bits of some multiples, from which each rung picks a term for each.
template <class T>
class Rungs {
    using F = FieldOf<T>;
    using Table = SignedSums<T, RUNG_BITS>;
    static constexpr size_t LANES = F::Lane::COUNT;

  public:
    Rungs(const Multiple *multiples, size_t count, size_t parts)
        : bundles_(divide_up(count, LANES)), parts_(parts), tables_(bundles_), bits_(bundles_) {
        for (size_t b = 0; b < bundles_; b++) {
            auto table = [&](size_t i) { return multiples[i].points; };
            const Places<F> from = places<F>(b * LANES, count, table);
            for (size_t entry = 0; entry < Table::ENTRIES; entry++) {
                Point<T> sum;
                sum.load(from, int(entry));
                tables_[b].set(entry, sum);
            }
            bits_[b].load(places<F>(b * LANES, count, [&](size_t i) { return multiples[i].bits; }));
        }
    }

    // A rung takes its digit from the same few bits of each part.
    void pick(Point<T> &term, size_t bundle, size_t rung) {
        const size_t width = RUNG_BITS / parts_;
        typename F::Vector digit = F::Lane::all(0);
        for (size_t part = 0; part < parts_; part++)
            digit |= bits_[bundle].run(part * (256 / parts_) + rung * width, width) << part * width;
        tables_[bundle].pick(term, digit);
    }

  private:
    size_t bundles_, parts_;
    Scratch<Table> tables_;
    Scratch<SecretBits<F>> bits_;
};

template <class T>
[[gnu::noinline]] void climb(void *out, const Multiple *multiples, size_t count, size_t parts,
                             size_t rungs) {
    using F = FieldOf<T>;
    constexpr size_t LANES = F::Lane::COUNT, POINT_BYTES = 2 * DEGREE<T> * F::Curve::FIELD_BYTES;
    const size_t bundles = divide_up(count, LANES);
    Rungs<T> ladder(multiples, count, parts);
    Scratch<Point<T>> totals(bundles), terms(bundles);
    for (size_t b = 0; b < bundles; b++)
        ladder.pick(totals[b], b, rungs - 1);
    Steps<T> steps(bundles);
    for (size_t rung = rungs - 1; rung-- > 0;) {
        for (size_t i = 0; i < RUNG_BITS / parts; i++)
            steps.twice(totals.data(), bundles);
        for (size_t b = 0; b < bundles; b++)
            ladder.pick(terms[b], b, rung);
        if (rung > 0)
            steps.add(totals.data(), terms.data(), bundles);
    }
    for (size_t b = 0; b < bundles; b++) {
        const auto to = places<F>(b * LANES, count, [&](size_t i) {
            return static_cast<char *>(out) + 2 * i * POINT_BYTES;
        });
        totals[b].store(to, 0);
        terms[b].store(to, 1);
    }
}

template <class T>
void ladders(void *out, const Multiple *multiples, size_t count, size_t parts, size_t rungs) {
    climb<T>(out, multiples, count, parts, rungs);
    wipe_stack();
}

template <class T>
[[gnu::noinline]] void climb_together(void *sums, const Multiple *multiples, size_t count,
                                      size_t length, size_t parts, size_t rungs) {
    using F = FieldOf<T>;
    constexpr size_t LANES = F::Lane::COUNT, POINT_BYTES = 2 * DEGREE<T> * F::Curve::FIELD_BYTES;
    const size_t bundles = count / LANES;
    auto places_of = [&](size_t bundle) {
        return places<F>(bundle * LANES, count,
                         [&](size_t i) { return static_cast<char *>(sums) + i * POINT_BYTES; });
    };
    Rungs<T> ladder(multiples, length * count, parts);
    Scratch<Point<T>> totals(bundles), terms(bundles);
    for (size_t b = 0; b < bundles; b++)
        totals[b].load(places_of(b));
    Steps<T> steps(bundles);
    for (size_t rung = rungs; rung-- > 0;) {
        for (size_t column = 0; column < length; column++) {
            for (size_t b = 0; b < bundles; b++)
                ladder.pick(terms[b], column * bundles + b, rung);
            steps.add(totals.data(), terms.data(), bundles);
        }
        for (size_t i = 0; rung > 0 && i < RUNG_BITS / parts; i++)
            steps.twice(totals.data(), bundles);
    }
    for (size_t b = 0; b < bundles; b++)
        totals[b].store(places_of(b));
}

template <class T>
void shared_ladders(void *sums, const Multiple *multiples, size_t count, size_t length,
                    size_t parts, size_t rungs) {
    climb_together<T>(sums, multiples, count, length, parts, rungs);
    wipe_stack();
}

// The odd multiples of some bundles of points.
template <class T>
class OddMultiples {
    using F = FieldOf<T>;
    using Table = SignedSums<T, DOT_WINDOW>;
    static constexpr size_t LANES = F::Lane::COUNT;

  public:
    explicit OddMultiples(size_t capacity)
        : tables_(capacity), running_(capacity), doubled_(capacity), steps_(capacity) {}

    void fill(const Multiple *multiples, size_t bundles) {
        for (size_t b = 0; b < bundles; b++) {
            auto point = [&](size_t lane) { return multiples[b * LANES + lane].points; };
            running_[b].load(places<F>(0, LANES, point));
            doubled_[b] = running_[b];
            tables_[b].set(0, running_[b]);
        }
        steps_.twice(doubled_.data(), bundles);
        for (size_t b = 0; b < bundles; b++)
            tidy(doubled_[b].y, doubled_[b].y);
        for (size_t entry = 1; entry < Table::ENTRIES; entry++) {
            steps_.add(running_.data(), doubled_.data(), bundles);
            for (size_t b = 0; b < bundles; b++) {
                tidy(running_[b].y, running_[b].y);
                tables_[b].set(entry, running_[b]);
            }
        }
    }

    const Table &operator[](size_t bundle) { return tables_[bundle]; }

  private:
    Scratch<Table> tables_;
    Scratch<Point<T>> running_, doubled_;
    Steps<T> steps_;
};

template <class T>
[[gnu::noinline]] void add_to_windows(void *sums, const Multiple *multiples, size_t count,
                                      size_t windows) {
    using F = FieldOf<T>;
    constexpr size_t LANES = F::Lane::COUNT, POINT_BYTES = 2 * DEGREE<T> * F::Curve::FIELD_BYTES;
    constexpr size_t MOST = 128 / LANES / DEGREE<T>; // bundles whose tables stay in cache
    auto places_of = [&](size_t window) {
        return places<F>(0, LANES, [&](size_t lane) {
            return static_cast<char *>(sums) + (lane * windows + window) * POINT_BYTES;
        });
    };
    Scratch<Point<T>> totals(windows), terms(windows);
    for (size_t w = 0; w < windows; w++)
        totals[w].load(places_of(w));
    OddMultiples<T> tables(smaller(MOST, count / LANES));
    Steps<T> steps(windows);
    for (size_t first = 0; first < count; first += MOST * LANES) {
        const size_t bundles = smaller(MOST, (count - first) / LANES);
        tables.fill(multiples + first, bundles);
        for (size_t b = 0; b < bundles; b++) {
            const Multiple *bundle = multiples + first + b * LANES;
            SecretBits<F> bits;
            bits.load(places<F>(0, LANES, [&](size_t lane) { return bundle[lane].bits; }));
            for (size_t w = 0; w < windows; w++)
                tables[b].pick(terms[w], bits.run(w * DOT_WINDOW, DOT_WINDOW));
            steps.add(totals.data(), terms.data(), windows);
        }
    }
    for (size_t w = 0; w < windows; w++)
        totals[w].store(places_of(w));
}

template <class T>
void window_sums(void *sums, const Multiple *multiples, size_t count, size_t windows) {
    add_to_windows<T>(sums, multiples, count, windows);
    wipe_stack();
}

} // namespace pfe::lanes
