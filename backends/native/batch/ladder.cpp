/* Multiples of points without tables by secret scalars, in lanes and in constant time.
 *
 * Work:  a scalar is cut into parts, which climb one ladder of 64 rungs together. A rung takes four
 *        bits in all, w from each part. It doubles the total w times, and adds ±B₀ ± B₁ ± B₂ ± B₃,
 *        where the B are the points 2^t·λ^j·P for t < w.
 * Edges: after a rung the total is Σ aⱼ·λ^j times P, with every aⱼ odd, and it would be such a
 *        multiple too if the rung had subtracted. λ is even, so those numbers are odd. Before the
 *        last rung they are also smaller than the order, so neither is zero modulo it. Only the
 *        last sum therefore needs the complete formula. The identity climbs as the generator, and
 *        its results are cleared.
 */
#include "common/parallel.hpp"
#include "rungs.hpp"
#include "shared_points.hpp"

namespace pfe::batch {
namespace {

template <class Point>
void multiply_piece(const pfe_array &out, const pfe_array &a, const pfe_array &s, size_t begin,
                    size_t end) {
    const size_t count = end - begin;
    const SharedPoints order(a, begin);
    auto point_at = [&](size_t i) -> const Point & { return order.element<Point>(a, i); };

    std::vector<Point> points;
    std::vector<size_t> table_of(count);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || &point_at(i) != &point_at(i - 1))
            points.push_back(is_identity(point_at(i)) ? *Curve<Point>::generator() : point_at(i));
        table_of[i] = points.size() - 1;
    }
    const std::vector<RungTable<Point>> tables = rung_tables(points);

    const Splitter<Point> splitter;
    Scratch<Number<4>> bits(count);
    std::vector<lanes::Multiple> multiples(count);
    for (size_t i = 0; i < count; i++) {
        splitter.split(bits[i], order.element<Scalar>(s, i));
        multiples[i] = {tables[table_of[i]].data(), &bits[i]};
    }
    Scratch<Point> ends(2 * count);
    const auto climb = lanes_of<Point>(lanes::chosen->for_count(count)).ladders;
    climb(ends.data(), multiples.data(), count, Endomorphism<Point>::PARTS, RUNGS);

    Adder<Point> adder(count);
    for (size_t i = 0; i < count; i++)
        adder.add_any(ends[2 * i], ends[2 * i], ends[2 * i + 1]);
    adder.flush();
    for (size_t i = 0; i < count; i++)
        order.element<Point>(out, i) = is_identity(point_at(i)) ? Point{} : ends[2 * i];
}

} // namespace

bool repays_ladder(pfe_kind kind, size_t multiples) {
    const size_t least_in_g1 = lanes::host_points_faster ? 20 : 12, least_in_g2 = 8;
    if (!lanes::chosen || (kind != PFE_G1 && kind != PFE_G2))
        return false;
    return multiples >= (kind == PFE_G1 ? least_in_g1 : least_in_g2);
}

pfe_status multiply_by_ladder(pfe_call *call, const pfe_array &out, const pfe_array &a,
                              const pfe_array &s) {
    const auto work = out.kind == PFE_G1 ? multiply_piece<G1> : multiply_piece<G2>;
    const size_t most = out.kind == PFE_G1 ? 256 : 128; // whose tables stay in cache
    return parallel(call, elements(out), even_grain(call, elements(out), most),
                    [&](size_t begin, size_t end) { work(out, a, s, begin, end); });
}

} // namespace pfe::batch
