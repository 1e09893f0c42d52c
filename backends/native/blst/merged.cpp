// Prepares points of G2 for pairing: their lines, and the polynomials that merge them.
#include "merged.hpp"

#include "common/parallel.hpp"
#include "forms.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

// What a Merger needs.
struct Twist {
    using Curve = Bls12381;
    using Element = Fp2;
    using Products = WideFp2;

    static Fp2 one() { return batch::one<Fp2>(); }
    static void add(Fp2 &sum, const Fp2 &a) { batch::add(sum, sum, a); }
    static Fp2 negated(const Fp2 &a) { return Fp2{} - a; }
    static Fp2 times_xi(const Fp2 &a) { return batch::times_xi(a); }
    static Fp2 times_b(const Fp2 &a) { return times_xi(triple(a) + a); }
    static Fp2 product(const Fp2 &a, const Fp2 &b) { return a * b; }
    static void add_product(WideFp2 &sum, const Fp2 &a, const Fp2 &b) {
        batch::add_product(sum, a, b);
    }
    static void twice(WideFp2 &sum) { batch::add(sum, sum, sum); }
    static void reduce(Fp2 &out, const WideFp2 &sum) { batch::reduce(out, sum); }
};

void prepare(const pfe_array &a, size_t begin, size_t end) {
    std::vector<const G2 *> points; // pairing leaves out the identity, so it needs no table
    for (size_t i = begin; i < end; i++)
        if (const G2 &point = element_of<G2>(a, i); !is_identity(point))
            points.push_back(&point);
    auto number = [&](size_t i) { return points[i] - static_cast<const G2 *>(a.data); };

    const bool merging = a.form == MERGED;
    std::vector<Merger<Twist>> mergers(merging ? points.size() : 0);
    Stepper stepper(points);
    for (size_t step = 0; step < STEP_COUNT; step++) {
        stepper.begin_step(step);
        for (size_t i = 0; i < points.size(); i++) {
            const Fp2 x = stepper.running(i).x;
            Line line;
            stepper.advance(i, line);
            auto keep = [&](size_t index, const Fp2 &coefficient) {
                static_cast<Merged *>(a.tables)[number(i)][index] = coefficient;
            };
            if (merging)
                mergers[i].take_step(x, line.slope, line.constant, keep);
            else
                static_cast<Lines *>(a.tables)[number(i)][step] = line;
        }
    }
}

} // namespace

pfe_status pfe::batch::prepare_without_lanes(pfe_call *call, const pfe_array &points) {
    return parallel(call, elements(points), fair_grain(call, elements(points), 8, 64),
                    [&](size_t begin, size_t end) { prepare(points, begin, end); });
}
