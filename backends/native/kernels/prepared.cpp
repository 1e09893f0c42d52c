// Prepares points of G2 for pairing.
#include "prepared.hpp"

using namespace pfe;

namespace {

// What merging needs of a step.
template <class C>
struct AffineStep {
    MonicLine<C> line;
    Fp2<C> x; // of the running point, before the step
};

template <class C>
PFE_SHARED MonicLine<C> scaled(const MonicLine<C> &line, const Fp2<C> &factor) {
    return {line.x * factor, line.constant * factor};
}

template <class C>
PFE_SHARED AffineStep<C> scaled(const AffineStep<C> &step, const Fp2<C> &factor) {
    return {scaled(step.line, factor), step.x * factor};
}

// Takes a step, and gives what `out` must still be divided by.
template <class C>
PFE_SHARED Fp2<C> record(MonicLine<C> &out, Projective<Fp2<C>> &t, const G2<C> &q, Step step) {
    const Line<C> line = take_step(t, q, step);
    out = {line.x, line.constant};
    return line.y;
}

template <class C>
PFE_SHARED Fp2<C> record(AffineStep<C> &out, Projective<Fp2<C>> &t, const G2<C> &q, Step step) {
    const Fp2<C> x = t.x, z = t.z, y = record(out.line, t, q, step);
    out = {scaled(out.line, z), x * y};
    return y * z;
}

// One thread for each point. Its steps share an inversion, for which their divisors wait in
// `divisors`. `steps` is where the tile's own go, or null if they are the points' tables.
template <class C, class Record>
struct TakeSteps {
    pfe_array points;
    Record *steps;
    Fp2<C> *divisors;
    size_t first, count;

    PFE_SHARED void operator()(size_t i) const {
        const G2<C> &q = element_of<G2<C>>(points, first + i);
        if (when_identity(q))
            return;
        Record *own;
        if constexpr (std::is_same_v<Record, MonicLine<C>>)
            own = lines_of(points, q);
        else
            own = steps + i * LINE_COUNT<C>;
        Projective<Fp2<C>> running = Law<G2<C>>::start(q);
        Fp2<C> product = Fp2<C>::one();
        Schedule<C> schedule;
        PFE_ROLLED
        for (size_t s = 0; s < LINE_COUNT<C>; s++) {
            Record step;
            const Fp2<C> divisor = record(step, running, q, schedule.next());
            own[s] = scaled(step, product);
            product = product * (divisors[s * count + i] = divisor);
        }
        product = product.inverse();
        PFE_ROLLED
        for (size_t s = LINE_COUNT<C>; s-- > 0; product = product * divisors[s * count + i])
            own[s] = scaled(own[s], product);
    }
};

// What a Polynomial needs.
template <class C>
struct Twist {
    using Curve = C;
    using Element = Fp2<C>;
    using Products = decltype(wide(Element{}, Element{}));

    static PFE_SHARED Element one() { return Element::one(); }
    static PFE_OUTLINED void add(Element &sum, const Element &a) { sum = sum + a; }
    static PFE_SHARED Element negated(const Element &a) { return -a; }
    static PFE_SHARED Element times_xi(const Element &a) { return a.times_xi(); }
    static PFE_OUTLINED Element times_b(const Element &a) { return pfe::times_b(a); }
    static PFE_SHARED Element product(const Element &a, const Element &b) { return a * b; }
    static PFE_OUTLINED void add_product(Products &sum, const Element &a, const Element &b) {
        sum = sum + wide(a, b);
    }
    static PFE_OUTLINED void twice(Products &sum) { sum = sum + sum; }
    static PFE_OUTLINED void reduce(Element &out, const Products &sum) { out = pfe::reduce(sum); }
};

// One thread for each block of each point. Neighbours take the same block, and so the same
// branches.
template <class C>
struct MergeSteps {
    static constexpr size_t ROOM = Polynomial<Twist<C>>::ROOM, COST = 2000;
    pfe_array points;
    const AffineStep<C> *steps;
    Fp2<C> *room;
    size_t first, count;

    PFE_SHARED void operator()(size_t thread) const {
        const size_t i = thread % count;
        const G2<C> &q = element_of<G2<C>>(points, first + i);
        if (when_identity(q))
            return;
        Blocks<C> blocks;
        Block before{}, block = blocks.next();
        for (size_t b = thread / count; b > 0; b--)
            before = block, block = blocks.next();
        Polynomial<Twist<C>> polynomial(room + thread * ROOM);
        Schedule<C> schedule;
        PFE_ROLLED
        for (size_t s = 0; s < block.end; s++)
            if (const Step kind = schedule.next(); s >= before.end) {
                const AffineStep<C> &step = steps[i * LINE_COUNT<C> + s];
                polynomial.take_step(kind, step.x, step.line.x, step.line.constant);
            }
        Fp2<C> *merged = merged_of(points, q);
        polynomial.finish(block, [=](size_t index, const Fp2<C> &term) { merged[index] = term; });
    }
};

template <class C>
void prepare_lines(pfe_call *call, const pfe_array &points) {
    using Kernel = TakeSteps<C, MonicLine<C>>;
    auto work = [&](size_t first, size_t count) {
        const Buffer<Fp2<C>> divisors(count * LINE_COUNT<C>);
        launch(call, count, PAIR_COST, Kernel{points, nullptr, divisors.get(), first, count});
    };
    in_tiles(call, elements(points), LINE_COUNT<C> * sizeof(Fp2<C>), work);
}

template <class C>
void prepare_merged(pfe_call *call, const pfe_array &points) {
    constexpr size_t ROOM = BLOCK_COUNT<C> * MergeSteps<C>::ROOM;
    static_assert(ROOM >= LINE_COUNT<C>); // since the divisors use it first
    auto work = [&](size_t first, size_t count) {
        const Buffer<AffineStep<C>> steps(count * LINE_COUNT<C>);
        const Buffer<Fp2<C>> room(count * ROOM);
        launch(call, count, PAIR_COST,
               TakeSteps<C, AffineStep<C>>{points, steps.get(), room.get(), first, count});
        launch(call, count * BLOCK_COUNT<C>, MergeSteps<C>::COST,
               MergeSteps<C>{points, steps.get(), room.get(), first, count});
    };
    const size_t bytes = LINE_COUNT<C> * sizeof(AffineStep<C>) + ROOM * sizeof(Fp2<C>);
    in_tiles(call, elements(points), bytes, work);
}

} // namespace

size_t pfe::pairing_table_size(pfe_curve curve, int form) {
    return for_curve(curve, [&](auto c) {
        using C = decltype(c);
        return (form == MERGED ? MERGED_TERMS<C> : 2 * LINE_COUNT<C>)*sizeof(Fp2<C>);
    });
}

pfe_status pfe::prepare_for_pairing(pfe_call *call, const pfe_array &points) {
    return with_curve(call, [&](auto curve) {
        using C = decltype(curve);
        points.form == MERGED ? prepare_merged<C>(call, points) : prepare_lines<C>(call, points);
    });
}
