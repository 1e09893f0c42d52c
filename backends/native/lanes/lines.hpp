// The lines of the Miller loop from affine steps, a point of G2 to each lane, and their tables.
#pragma once

#include "arithmetic/merging.hpp"
#include "field.hpp"

namespace pfe::lanes {

// In a table, an element of Fp2 has the limbs of its two parts in pairs.
template <class F>
constexpr size_t PACKED_BYTES = 8 * F::N * F::PAIR_WORDS;

template <class F>
void pack(const Places<F> &tables, int index, const Fp2<F> &a) {
    constexpr int WORDS = F::N * F::PAIR_WORDS;
    a.re[BOUND].require(1);
    a.im[BOUND].require(1);
    typename F::Vector words[WORDS];
    for (int k = 0; k < F::N; k++)
        F::pack(words + k * F::PAIR_WORDS, a.re[k], a.im[k]);
    for (int i = 0; i < WORDS; i += 2)
        F::Lane::scatter(tables, index * WORDS + i, words + i);
}

template <class F>
void unpack(Fp2<F> &out, const Places<F> &tables, int index) {
    constexpr int WORDS = F::N * F::PAIR_WORDS;
    PFE_UNROLLED
    for (int i = 0; i < WORDS; i += 2) {
        typename F::Vector two[2];
        F::Lane::gather(two, tables, index * WORDS + i);
        for (int j = 0; j < 2; j += F::PAIR_WORDS) {
            out.re.set((i + j) / F::PAIR_WORDS, F::first_of(two + j));
            out.im.set((i + j) / F::PAIR_WORDS, F::second_of(two + j));
        }
    }
    out.re.set(BOUND, F::Lane::Bound::unit());
    out.im.set(BOUND, F::Lane::Bound::unit());
}

// Unless it is inlined early, GCC 12 takes this for a function with no effect, and drops its calls.
template <class F>
[[gnu::always_inline]] inline void prefetch(const Places<F> &tables, int index) {
    for (const void *table : tables)
        for (const size_t offset : {0, 64})
            __builtin_prefetch(static_cast<const char *>(table) + index * PACKED_BYTES<F> + offset,
                               0, 2);
}

// Y - slope·X + constant.
template <class F>
struct Line {
    Fp2<F> slope, constant;
};

// Takes points through the loop together, with one inversion a step. They have prime order, so no
// step meets a zero denominator.
template <class F>
class Stepper {
    using C = typename F::Curve;

  public:
    explicit Stepper(const std::vector<Places<F>> &points)
        : count_(points.size()), states_(new State[count_]), slopes_(count_) {
        for (size_t i = 0; i < count_; i++) {
            load(states_[i].x, points[i]);
            load(states_[i].y, points[i], 1);
            states_[i].qx = states_[i].x;
            states_[i].qy = states_[i].y;
        }
    }

    void begin_step(Step step) {
        step_ = step;
        for (size_t i = 0; i < count_; i++) {
            State &s = states_[i];
            if (step == Step::FROBENIUS || step == Step::MINUS_FROBENIUS_SQUARED)
                frobenius(s);
            if (step == Step::DOUBLE)
                slopes_.set(i, s.y + s.y);
            else
                slopes_.set(i, s.x - s.qx);
        }
        slopes_.invert(count_);
    }

    const Fp2<F> &x(size_t i) const { return states_[i].x; }

    // Moves the points at i through the current step, and gives that step's line.
    [[gnu::noinline]] void advance(size_t i, Line<F> &line) {
        State &s = states_[i];
        Fp2<F> rise;
        if (step_ == Step::DOUBLE)
            rise = scaled<3>(squared(s.x));
        else if (step_ == Step::ADD || step_ == Step::FROBENIUS)
            rise = s.y - s.qy;
        else
            rise = s.y + s.qy;
        line.slope = slopes_.quotient(rise, i);
        line.constant = line.slope * s.x - s.y;
        tidy(s.x, squared(line.slope) - s.x - (step_ == Step::DOUBLE ? s.x : s.qx));
        tidy(s.y, line.constant - line.slope * s.x);
    }

  private:
    struct State {
        Fp2<F> x, y, qx, qy;
    };

    // On a D-type twist, which alone has such steps.
    static void frobenius(State &s) {
        constexpr auto stored = pfe::Fp2<C>::constant(C::FROBENIUS[0], C::FROBENIUS[1]);
        const Fp2<F> w = constant<F>(stored), w2 = squared(w);
        s.qx = conjugate(s.qx) * w2;
        s.qy = conjugate(s.qy) * w2 * w;
    }

    size_t count_;
    std::unique_ptr<State[]> states_;
    Divider<Fp2<F>> slopes_;
    Step step_ = Step::DOUBLE;
};

// What arithmetic/merging.hpp asks for. Every result has the bound 1.
template <class F>
struct Twist {
    using Curve = typename F::Curve;
    using Element = Fp2<F>;
    using Products = Wide2<F>;

    static Element one() { return lanes::one<Element>(); }
    [[gnu::noinline]] static void add(Element &sum, const Element &a) { tidy(sum, sum + a); }
    static Element negated(const Element &a) { return -a; }
    [[gnu::noinline]] static Element times_xi(const Element &a) {
        return tidied(lanes::times_xi(a));
    }
    static Element times_b(const Element &a) {
        constexpr auto b = pfe::Fp2<Curve>::constant(Curve::TWIST_B[0], Curve::TWIST_B[1]);
        if constexpr (Curve::IS_BN)
            return a * constant<F>(b);
        else
            return tidied(scaled<Curve::B>(lanes::times_xi(a)));
    }
    [[gnu::noinline]] static Element product(const Element &a, const Element &b) { return a * b; }
    [[gnu::noinline]] static void add_product(Products &sum, const Element &a, const Element &b) {
        sum = sum + wide(a, b);
    }
    static void twice(Products &sum) { sum = sum + sum; }
    static void reduce(Element &out, const Products &sum) { lanes::reduce(out, sum); }
};

template <class F>
void prepare(const Preparation *points, size_t count, bool merging) {
    using C = typename F::Curve;
    std::vector<Places<F>> qs, tables;
    for (size_t first = 0; first < count; first += F::Lane::COUNT) {
        qs.push_back(places<F>(first, count, [&](size_t i) { return points[i].q; }));
        tables.push_back(places<F>(first, count, [&](size_t i) { return points[i].table; }));
    }
    Stepper<F> stepper(qs);
    std::vector<Merger<Twist<F>>> mergers(merging ? qs.size() : 0);
    for (int step = 0; step < int(STEPS<C>.size()); step++) {
        stepper.begin_step(STEPS<C>[step]);
        for (size_t i = 0; i < qs.size(); i++) {
            const Fp2<F> x = stepper.x(i);
            Line<F> line;
            stepper.advance(i, line);
            tidy(line.constant, line.constant);
            auto keep = [&](size_t index, const Fp2<F> &a) { pack(tables[i], int(index), a); };
            if (merging)
                mergers[i].take_step(x, line.slope, line.constant, keep);
            else
                keep(2 * step, line.slope), keep(2 * step + 1, line.constant);
        }
    }
}

} // namespace pfe::lanes
