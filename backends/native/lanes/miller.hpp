/* Miller loops, a run of pairs to each lane.
 *
 * Work:  the runs that share a value in lanes are a bundle, and the ith pairs of a bundle are a
 *        slot. All the bundles advance side by side, so that fresh points share each inversion.
 * Edges: a lane with no pair in a slot borrows another lane's Q, and has zeros for P. Its line is
 *        then a power of w, which the final exponentiation removes.
 */
#pragma once

#include "arithmetic/groups.hpp"
#include "lines.hpp"
#include "tower.hpp"

#include <algorithm>

namespace pfe::lanes {

template <class F>
class MillerLoops {
    using C = typename F::Curve;
    static constexpr size_t LANES = F::Lane::COUNT;

  public:
    MillerLoops(const Run *runs, size_t count)
        : values_(divide_up(count, LANES), Fp12<F>::one()), fresh_(slots(runs, count, &Run::fresh)),
          stored_(slots(runs, count, &Run::with_lines)), merged_(slots(runs, count, &Run::merged)),
          fresh_at_(over_y(fresh_)), stored_at_(over_y(stored_)), merged_at_(monomials(merged_)) {}

    std::vector<Fp12<F>> &run() {
        std::vector<Places<F>> points;
        for (const Slot &slot : fresh_)
            points.push_back(slot.q);
        Stepper<F> stepper(points);
        const Block *block = BLOCKS<C>.data();
        for (int step = 0; step < int(STEPS<C>.size()); step++) {
            if (step > 0 && STEPS<C>[step] == Step::DOUBLE)
                for (Fp12<F> &f : values_)
                    multiply(f, f, f);
            stepper.begin_step(STEPS<C>[step]);
            Line<F> line;
            for (size_t i = 0; i < fresh_.size(); i++) {
                stepper.advance(i, line);
                apply(line, fresh_[i], fresh_at_[i]);
            }
            for (size_t i = 0; i < stored_.size(); i++) {
                unpack(line.slope, stored_[i].table, 2 * step);
                unpack(line.constant, stored_[i].table, 2 * step + 1);
                for (const int part : {0, 1})
                    prefetch<F>(stored_[smaller(i + 1, stored_.size() - 1)].table, 2 * step + part);
                apply(line, stored_[i], stored_at_[i]);
            }
            if (size_t(step) + 1 < block->end)
                continue;
            for (size_t i = 0; i < merged_.size(); i++) {
                Fp12<F> &f = values_[merged_[i].bundle];
                multiply(f, f, evaluate(*block, i));
            }
            block++;
        }
        return values_;
    }

    // One block's product over all merged slots, of any bundle.
    Fp12<F> product(const Block &block) {
        Fp12<F> out = merged_.empty() ? Fp12<F>::one() : evaluate(block, 0);
        tidy(out.c[0], out.c[0]);
        for (size_t i = 1; i < merged_.size(); i++)
            multiply(out, out, evaluate(block, i));
        return out;
    }

  private:
    struct Slot {
        typename F::Vector idle;
        size_t bundle;
        Places<F> p, q, table;
    };
    struct OverY {
        Fp<F> one, minus_x;
    };
    struct Monomials {
        Fp<F> of_weight[MOST_WEIGHT<C> + 1];
    };

    static std::vector<Slot> slots(const Run *runs, size_t count,
                                   std::vector<Operands> Run::*list) {
        std::vector<Slot> out;
        for (size_t first = 0; first < count; first += LANES) {
            const Run *bundle = runs + first, *end = runs + smaller(first + LANES, count);
            auto shorter = [&](const Run &a, const Run &b) {
                return (a.*list).size() < (b.*list).size();
            };
            const std::vector<Operands> &longest = *std::max_element(bundle, end, shorter).*list;
            for (size_t i = 0; i < longest.size(); i++) {
                Slot &slot = out.emplace_back();
                slot.bundle = first / LANES;
                for (size_t lane = 0; lane < LANES; lane++) {
                    const bool idle = first + lane >= count || i >= (bundle[lane].*list).size();
                    const Operands &pair = idle ? longest[i] : (bundle[lane].*list)[i];
                    slot.idle[lane] = idle ? ~uint64_t(0) : 0;
                    slot.p[lane] = pair.p, slot.q[lane] = pair.q, slot.table[lane] = pair.table;
                }
            }
        }
        return out;
    }

    static Fp<F> coordinate(const Slot &slot, int index) {
        Fp<F> out;
        load(out, slot.p, index);
        replace_when(slot.idle, out, Fp<F>{});
        return out;
    }

    static std::unique_ptr<OverY[]> over_y(const std::vector<Slot> &slots) {
        std::unique_ptr<OverY[]> out(new OverY[slots.size()]);
        Divider<Fp<F>> divider(slots.size());
        for (size_t i = 0; i < slots.size(); i++) {
            Fp<F> y;
            load(y, slots[i].p, 1);
            divider.set(i, y);
        }
        divider.invert(slots.size());
        for (size_t i = 0; i < slots.size(); i++) {
            out[i].one = divider.quotient(one<Fp<F>>(), i);
            replace_when(slots[i].idle, out[i].one, Fp<F>{});
            out[i].minus_x = -coordinate(slots[i], 0) * out[i].one;
        }
        return out;
    }

    static std::unique_ptr<Monomials[]> monomials(const std::vector<Slot> &slots) {
        std::unique_ptr<Monomials[]> out(new Monomials[slots.size()]);
        for (size_t i = 0; i < slots.size(); i++) {
            Fp<F> *of_weight = out[i].of_weight;
            of_weight[2] = coordinate(slots[i], 0);
            of_weight[3] = coordinate(slots[i], 1);
            for (size_t k = 4; k <= MOST_WEIGHT<C>; k++)
                reduce(of_weight[k], wide(of_weight[k - 2], of_weight[2]));
        }
        return out;
    }

    // The line at P, over its y.
    void apply(const Line<F> &line, const Slot &slot, const OverY &at) {
        const Fp2<F> c = line.constant * at.one, x = line.slope * at.minus_x;
        multiply_by_line(values_[slot.bundle], C::IS_BN ? x : c, C::IS_BN ? c : x);
    }

    // A block's polynomial at the points of merged slot i. The next slot's is fetched meanwhile.
    [[gnu::noinline]] Fp12<F> evaluate(const Block &block, size_t i) const {
        const bool last = i + 1 == merged_.size();
        const Slot &slot = merged_[i], &next = merged_[last ? 0 : i + 1];
        Fp2<F> coefficient;
        auto fetch = [&](size_t term) {
            const size_t index = block.first + term, ahead = last ? index + block.weight : index;
            unpack(coefficient, slot.table, int(index));
            prefetch<F>(next.table, int(smaller(ahead, MERGED_TERMS<C> - 2)));
        };
        Fp12<F> value;
        for (size_t lowest = 2; lowest < 8; lowest++) {
            Wide2<F> sum;
            for (size_t k = lowest; k <= block.weight; k += 6) {
                const Fp<F> &monomial = merged_at_[i].of_weight[k];
                fetch(k - 1);
                k == lowest ? multiply(sum, coefficient, monomial)
                            : multiply_add(sum, coefficient, monomial);
            }
            reduce(value.c[power_of_w<C>(lowest)], sum);
        }
        fetch(0);
        value.c[0] = value.c[0] + choose(slot.idle, one_, coefficient);
        return value;
    }

    std::vector<Fp12<F>> values_;
    std::vector<Slot> fresh_, stored_, merged_;
    std::unique_ptr<OverY[]> fresh_at_, stored_at_;
    std::unique_ptr<Monomials[]> merged_at_;
    const Fp2<F> one_ = one<Fp2<F>>();
};

template <class F>
void miller(const Run *runs, size_t count) {
    MillerLoops<F> loops(runs, count);
    GT<typename F::Curve> unused;
    size_t first = 0;
    for (Fp12<F> &f : loops.run()) {
        const size_t end = first + F::Lane::COUNT;
        f.store(
            places<F>(first, end, [&](size_t i) { return i < count ? runs[i].value : &unused; }));
        first = end;
    }
}

// First a pair to each lane, and then, to join the lanes, a block to each.
template <class F>
void block_products(void *values, const Run *runs, size_t count) {
    using C = typename F::Curve;
    constexpr size_t LANES = F::Lane::COUNT, END = BLOCKS<C>.size();
    MillerLoops<F> loops(runs, count);
    const std::unique_ptr<GT<C>[]> parts(new GT<C>[END * LANES]);
    for (size_t b = 0; b < END; b++)
        loops.product(BLOCKS<C>[b]).store(places<F>(0, LANES, [&](size_t lane) {
            return &parts[b * LANES + lane];
        }));
    for (size_t first = 0; first < END; first += LANES) {
        Fp12<F> total, part;
        for (size_t lane = 0; lane < std::min(LANES, count); lane++) {
            (lane ? part : total).load(places<F>(first, END, [&](size_t b) {
                return &parts[b * LANES + lane];
            }));
            if (lane > 0)
                multiply(total, total, part);
        }
        total.store(
            places<F>(first, END, [&](size_t b) { return static_cast<GT<C> *>(values) + b; }));
    }
}

} // namespace pfe::lanes
