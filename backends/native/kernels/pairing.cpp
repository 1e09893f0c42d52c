// Products of pairings: one long, many short or many against many, all by the same plan.
#include "prepared.hpp"
#include "reduce.hpp"

using namespace pfe;

namespace {

/* Pairs: the Miller value of a run of one product's pairs, counted through its terms.
 *
 * Work:   the run's pairs share each squaring. A point without a table makes its lines as it goes,
 *         so nothing is written but the result.
 * Edges:  a pair with an identity is left out.
 * Output: comparable only after the final exponentiation.
 */
template <class C>
struct Pairs {
    static constexpr size_t LEAST = 1, most = LONGEST_RUN, cost = PAIR_COST, finish_cost = 10000;
    const pfe_array *ps, *qs;

    struct Pair {
        G1<C> p; // (x/y, 1/y), if there are lines
        const G2<C> *q;
        const MonicLine<C> *lines;
        const Fp2<C> *merged;
        union {
            Projective<Fp2<C>> running;
            Monomials<C> monomials; // if it is merged
        };
    };

    static PFE_SHARED GT<C> finish(const Fp12<C> &f) { return final_exponentiation(f); }

    PFE_SHARED size_t gather(Pair *pairs, size_t product, size_t begin, size_t end) const {
        size_t count = 0;
        for (size_t term = 0, start = 0, i = begin; i < end; i++) {
            while (i >= start + columns(ps[term]))
                start += columns(ps[term++]);
            const G1<C> &p = row_of<G1<C>>(ps[term], product)[i - start];
            const G2<C> &q = row_of<G2<C>>(qs[term], product)[i - start];
            if (when_identity(p) || when_identity(q))
                continue;
            Pair &pair = pairs[count++];
            pair.p = p, pair.q = &q;
            pair.lines = qs[term].form == LINES ? lines_of(qs[term], q) : nullptr;
            pair.merged = qs[term].form == MERGED ? merged_of(qs[term], q) : nullptr;
            if (pair.merged)
                pair.monomials.set(p);
            else
                pair.running = Law<G2<C>>::start(q);
        }
        return count;
    }

    // With one inversion. A pair with lines has no use for its running point, which keeps y
    // meanwhile.
    static PFE_SHARED void divide_by_y(Pair *pairs, size_t count) {
        Fp<C> product = Fp<C>::one();
        bool any = false;
        for (size_t i = 0; i < count; i++)
            if (Pair &pair = pairs[i]; pair.lines) {
                pair.running.x.c0 = pair.p.y;
                pair.p.y = product;
                product = product * pair.running.x.c0;
                any = true;
            }
        if (any)
            product = product.inverse();
        for (size_t i = count; i-- > 0;)
            if (Pair &pair = pairs[i]; pair.lines) {
                pair.p.y = pair.p.y * product;
                pair.p.x = pair.p.x * pair.p.y;
                product = product * pair.running.x.c0;
            }
    }

    // Karatsuba's product, in place: with Fp12's own, this would be the deepest stack of all.
    static PFE_OUTLINED void multiply_by_block(Fp12<C> &f, const Pair &pair, const Block &block) {
        Fp12<C> value;
        evaluate(value, pair.merged, block, pair.monomials);
        const Fp6<C> low = f.c0 * value.c0;
        value.c0 = value.c0 + value.c1;
        f.c0 = f.c0 + f.c1;
        const Fp6<C> &high = value.c1 = f.c1 * value.c1;
        f.c1 = f.c0 * value.c0 - low - high;
        f.c0 = low + high.times_v();
    }

    PFE_SHARED Fp12<C> sum(size_t product, size_t begin, size_t end) const {
        Pair pairs[most];
        const size_t count = gather(pairs, product, begin, end);
        divide_by_y(pairs, count);
        Fp12<C> f = Fp12<C>::one();
        Schedule<C> schedule;
        Blocks<C> blocks;
        Block block{};
        PFE_ROLLED
        for (size_t s = 0; count > 0 && s < LINE_COUNT<C>; s++) {
            const Step step = schedule.next();
            if (s == block.end)
                block = blocks.next();
            if (step == Step::DOUBLE && s > 0)
                f = f.squared();
            PFE_ROLLED
            for (size_t i = 0; i < count; i++)
                if (Pair &pair = pairs[i]; pair.lines)
                    multiply_by_line(f, pair.lines[s], pair.p);
                else if (!pair.merged)
                    multiply_by_line(f, take_step(pair.running, *pair.q, step), pair.p);
                else if (s + 1 == block.end)
                    multiply_by_block(f, pair, block);
        }
        return f;
    }
};

} // namespace

pfe_status pfe_pair(pfe_call *call, const pfe_array *out, const pfe_array *p, const pfe_array *q,
                    size_t terms) {
    PFE_HAND_OVER(call->curve, true, pair(call, *out, p, q, terms));
    return with_curve(call, [&](auto curve) {
        using C = decltype(curve);
        size_t length = 0;
        for (size_t t = 0; t < terms; t++)
            length += columns(p[t]);
        const Buffer<pfe_array> ps(call, p, terms), qs(call, q, terms);
        reduce_rows<GT<C>>(call, *out, length, Pairs<C>{ps.get(), qs.get()});
    });
}
