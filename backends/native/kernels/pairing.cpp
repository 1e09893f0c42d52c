// Products of pairings: one long, many short or many against many, all by the same plan.
#include "arithmetic/pairing.hpp"
#include "reduce.hpp"

using namespace pfe;

namespace {

template <class C>
constexpr size_t LINE_COUNT = Schedule<C>::length();

template <class C>
PFE_SHARED MonicLine<C> *lines_of(const pfe_array &q, const G2<C> &point) {
    return static_cast<MonicLine<C> *>(q.tables) +
           (&point - static_cast<G2<C> *>(q.data)) * LINE_COUNT<C>;
}

// One thread for each point. Its lines share an inversion, for which their y's wait in `leading`.
template <class C>
struct PrepareLines {
    pfe_array points;
    Fp2<C> *leading;
    size_t first, count;

    PFE_SHARED void operator()(size_t i) const {
        const G2<C> &q = element_of<G2<C>>(points, first + i);
        if (when_identity(q))
            return;
        MonicLine<C> *lines = lines_of(points, q);
        Projective<Fp2<C>> running = Law<G2<C>>::start(q);
        Fp2<C> product = Fp2<C>::one();
        Schedule<C> schedule;
        PFE_ROLLED
        for (size_t s = 0; s < LINE_COUNT<C>; s++) {
            const Line<C> line = take_step(running, q, schedule.next());
            lines[s] = {line.x * product, line.constant * product};
            product = product * (leading[s * count + i] = line.y);
        }
        product = product.inverse();
        PFE_ROLLED
        for (size_t s = LINE_COUNT<C>; s-- > 0; product = product * leading[s * count + i])
            lines[s] = {lines[s].x * product, lines[s].constant * product};
    }
};

/* Pairs: the Miller value of a run of one product's pairs, counted through its terms.
 *
 * Work:   the run's pairs share each squaring. A point without stored lines makes them as it goes,
 *         so nothing is written but the result.
 * Edges:  a pair with an identity is left out.
 * Output: comparable only after the final exponentiation.
 */
template <class C>
struct Pairs {
    static constexpr size_t LEAST = 1, most = LONGEST_RUN, cost = 6000, finish_cost = 10000;
    const pfe_array *ps, *qs;

    struct Pair {
        G1<C> p; // (x/y, 1/y), if there are lines
        const G2<C> *q;
        const MonicLine<C> *lines;
        Projective<Fp2<C>> running;
    };

    static PFE_SHARED GT<C> finish(const Fp12<C> &f) { return final_exponentiation(f); }

    PFE_SHARED size_t gather(Pair *pairs, size_t product, size_t begin, size_t end) const {
        size_t count = 0;
        for (size_t term = 0, start = 0, i = begin; i < end; i++) {
            while (i >= start + columns(ps[term]))
                start += columns(ps[term++]);
            const G1<C> &p = row_of<G1<C>>(ps[term], product)[i - start];
            const G2<C> &q = row_of<G2<C>>(qs[term], product)[i - start];
            if (!when_identity(p) && !when_identity(q))
                pairs[count++] = {p, &q, qs[term].form == LINES ? lines_of(qs[term], q) : nullptr,
                                  Law<G2<C>>::start(q)};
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

    PFE_SHARED Fp12<C> sum(size_t product, size_t begin, size_t end) const {
        Pair pairs[most];
        const size_t count = gather(pairs, product, begin, end);
        divide_by_y(pairs, count);
        Fp12<C> f = Fp12<C>::one();
        Schedule<C> schedule;
        PFE_ROLLED
        for (size_t s = 0; count > 0 && s < LINE_COUNT<C>; s++) {
            const Step step = schedule.next();
            if (step == Step::DOUBLE && s > 0)
                f = f.squared();
            PFE_ROLLED
            for (size_t i = 0; i < count; i++)
                if (Pair &pair = pairs[i]; pair.lines)
                    multiply_by_line(f, pair.lines[s], pair.p);
                else
                    multiply_by_line(f, take_step(pair.running, *pair.q, step), pair.p);
        }
        return f;
    }
};

} // namespace

size_t pfe::lines_size(pfe_curve curve) {
    return for_curve(
        curve, [](auto c) { return LINE_COUNT<decltype(c)> * sizeof(MonicLine<decltype(c)>); });
}

pfe_status pfe::prepare_lines(pfe_call *call, const pfe_array &points) {
    return with_curve(call, [&](auto curve) {
        using C = decltype(curve);
        in_tiles(call, elements(points), LINE_COUNT<C> * sizeof(Fp2<C>),
                 [&](size_t first, size_t count) {
                     const Buffer<Fp2<C>> leading(count * LINE_COUNT<C>);
                     launch(call, count, Pairs<C>::cost,
                            PrepareLines<C>{points, leading.get(), first, count});
                 });
    });
}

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
