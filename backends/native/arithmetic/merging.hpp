/* Several steps of the Miller loop merged into one polynomial on the twist.
 *
 * A block of steps starts at the running point T, with h = X - x_T. A doubling at R sets
 * h ← h²·tangent/(X - x_R)², and an addition h ← h·chord/(X - x_R). The divisions are exact, and h
 * differs from the product of the block's lines by vertical lines alone, which the final
 * exponentiation removes.
 *
 * The monomials XⁱYʲ with j <= 1 have the weights 2i + 3j = 0, 2, 3, 4, ..., one each. A point of
 * G1 is (x·w², y·w³) on an M-type twist, and (x/w², y/w³) on a D-type one. There the monomial of
 * weight k is an element of Fp times w^±k. So a block costs two Fp products a term and one Fp12
 * product, in place of a sparse product for each step.
 */
#pragma once

#include "schedule.hpp"

#include <algorithm>
#include <array>
#include <memory>

namespace pfe {

template <class C>
constexpr auto STEPS = [] {
    std::array<Step, Schedule<C>::length()> steps{};
    Schedule<C> schedule;
    for (Step &step : steps)
        step = schedule.next();
    return steps;
}();

struct Block {
    size_t end;    // the step after its last
    size_t weight; // of its top term, which is also its number of terms
    size_t first;  // where its coefficients start in a table, by weight, leaving out weight 1

    PFE_SHARED constexpr size_t place_of(size_t k) const { return first + k - (k > 0); }
};

// In each block but the first. On BLS12-381 that puts most additions last, where they cost least.
constexpr size_t BLOCK_DOUBLINGS = 4;

template <class C>
constexpr size_t BLOCK_COUNT = (C::LOOP_BITS - 1) / BLOCK_DOUBLINGS + 1;

// The blocks in order, for a GPU, which cannot read the tables here.
template <class C>
class Blocks {
  public:
    PFE_SHARED constexpr Block next() {
        size_t doublings = last_.end ? BLOCK_DOUBLINGS : (C::LOOP_BITS - 1) % BLOCK_DOUBLINGS + 1;
        last_ = {last_.end, 2, last_.first + last_.weight};
        for (; step_ != Step::END && (doublings || step_ != Step::DOUBLE); last_.end++) {
            last_.weight = step_ == Step::DOUBLE ? 2 * last_.weight - 1 : last_.weight + 1;
            doublings -= step_ == Step::DOUBLE;
            step_ = schedule_.next();
        }
        return last_;
    }

  private:
    Schedule<C> schedule_;
    Step step_ = schedule_.next();
    Block last_{};
};

template <class C>
constexpr auto BLOCKS = [] {
    std::array<Block, BLOCK_COUNT<C>> all{};
    Blocks<C> blocks;
    for (Block &block : all)
        block = blocks.next();
    return all;
}();

template <class C>
constexpr size_t MERGED_TERMS = BLOCKS<C>.back().first + BLOCKS<C>.back().weight;

template <class C>
constexpr size_t MOST_WEIGHT = [] {
    size_t most = 0;
    for (const Block &block : BLOCKS<C>)
        most = std::max(most, block.weight);
    return most;
}();

// The power of w that a term goes with. The powers of w⁶ = ξ are in its coefficient.
template <class C>
PFE_SHARED constexpr size_t power_of_w(size_t weight) {
    return C::IS_BN ? (6 - weight % 6) % 6 : weight % 6;
}

// One block's polynomial, which is monic. T has the curve, and its Fp2 as Element: see
// blst/merged.cpp.
template <class T>
class Polynomial {
    using C = typename T::Curve;
    using Element = typename T::Element;
    using Products = typename T::Products;

  public:
    // The elements that it works in: two polynomials, as they are before their last two divisions.
    static constexpr size_t ROOM = 2 * (MOST_WEIGHT<C> + 5);

    PFE_SHARED explicit Polynomial(Element *room) : c_(room), next_(room + ROOM / 2) {}

    // Takes the running point's x before the step, and the line Y + minus_slope·X + constant.
    PFE_SHARED void take_step(Step step, const Element &x, const Element &minus_slope,
                              const Element &constant) {
        if (top_ == 0) {
            c_[0] = T::negated(x), c_[1] = Element{}, c_[2] = T::one();
            top_ = 2;
        }
        if (step == Step::DOUBLE)
            square();
        multiply(minus_slope, constant);
        divide(x);
        if (step == Step::DOUBLE)
            divide(x);
    }

    // Calls keep(index, coefficient) for each term, and is then ready for another block. On a
    // D-type twist all terms are scaled by one power of ξ, so that none has a negative one.
    template <class Keep>
    PFE_SHARED void finish(const Block &block, Keep keep) {
        for (size_t k = 0; k <= top_; k += k ? 1 : 2) {
            for (size_t i = C::IS_BN ? divide_up(top_, 6) - divide_up(k, 6) : k / 6; i > 0; i--)
                c_[k] = T::times_xi(c_[k]);
            keep(block.place_of(k), c_[k]);
        }
        top_ = 0;
    }

  private:
    // Two monomials multiply by adding their weights, but that Y² = X³ + b.
    PFE_SHARED void square() {
        for (size_t k = 0; k <= 2 * top_; k++) {
            const bool has_y_squared = k % 2 == 0 && k >= 6;
            reduce_square(next_[k], k, false);
            if (has_y_squared) {
                Element y_squared;
                reduce_square(y_squared, k, true);
                T::add(next_[k], y_squared);
                T::add(next_[k - 6], T::times_b(y_squared));
            }
        }
        advance(2 * top_);
    }

    // Σ cᵢ·cⱼ over i + j = k, where both weights are odd, or else where at most one is.
    PFE_SHARED void reduce_square(Element &out, size_t k, bool both_odd) const {
        Products sum{};
        for (size_t i = k > top_ ? k - top_ : 0; 2 * i < k; i++)
            if (i != 1 && k - i != 1 && (i & ~k & 1) == both_odd)
                T::add_product(sum, c_[i], c_[k - i]);
        T::twice(sum);
        if (k % 2 == 0 && (k / 2 & 1) == both_odd)
            T::add_product(sum, c_[k / 2], c_[k / 2]);
        T::reduce(out, sum);
    }

    PFE_SHARED void multiply(const Element &minus_slope, const Element &constant) {
        for (size_t k = 0; k <= top_ + 3; k++) {
            Products sum{};
            if (k <= top_)
                T::add_product(sum, c_[k], constant);
            if (k >= 2 && k - 2 <= top_)
                T::add_product(sum, c_[k - 2], minus_slope);
            T::reduce(next_[k], sum);
            if (k >= 3)
                T::add(next_[k], c_[k - 3]);
            if (k % 2 == 0 && k + 3 <= top_)
                T::add(next_[k], T::times_b(c_[k + 3]));
        }
        advance(top_ + 3);
    }

    // Exact division by X - x, from the top down.
    PFE_SHARED void divide(const Element &x) {
        for (size_t k = top_ - 2; k >= 2; k--)
            if (k != 3)
                T::add(c_[k], T::product(c_[k + 2], x));
        c_[3] = Element{}; // the remainder's term in Y
        top_ -= 2;
        for (size_t k = 0; k <= top_; k++)
            c_[k] = c_[k + 2];
    }

    // Makes next_ the polynomial.
    PFE_SHARED void advance(size_t top) {
        Element *const old = c_;
        c_ = next_, next_ = old, top_ = top;
    }

    Element *c_, *next_; // by weight
    size_t top_ = 0;
};

// Makes one point's table on a CPU, a step at a time.
template <class T>
class Merger {
    using C = typename T::Curve;
    using Element = typename T::Element;
    static_assert(BLOCKS<C>.back().end == STEPS<C>.size());

  public:
    // As Polynomial's, for the line Y - slope·X + constant. It calls `keep` when a block ends.
    template <class Keep>
    void take_step(const Element &x, const Element &slope, const Element &constant, Keep keep) {
        polynomial_.take_step(STEPS<C>[step_++], x, T::negated(slope), constant);
        if (step_ == block_->end)
            polynomial_.finish(*block_++, keep);
    }

  private:
    std::unique_ptr<Element[]> room_{new Element[Polynomial<T>::ROOM]};
    Polynomial<T> polynomial_{room_.get()};
    size_t step_ = 0;
    const Block *block_ = BLOCKS<C>.data();
};

} // namespace pfe
