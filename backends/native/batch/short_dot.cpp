/* Many short sums of multiples of public points by secret scalars, in lanes and in constant time.
 *
 * Work:  each sum has a lane. Its terms climb one ladder of ladder.cpp, and so share the doublings.
 * Edges: every total starts at a random point, whose share is taken away at the end. Whatever the
 *        inputs are, a step then meets the identity, or equal or opposite points, with a chance of
 *        3/q. So a sum spoils its piece with a chance below 2⁻²⁴⁰.
 */
#include "common/parallel.hpp"
#include "rungs.hpp"

namespace pfe::batch {
namespace {

// What a ladder's doublings make of its start.
template <class Point>
Point at_the_top(const Point &start) {
    using C = Curve<Point>;
    typename C::Jacobian total;
    C::from_affine(&total, &start);
    for (size_t i = 0; i < (RUNGS - 1) * (lanes::RUNG_BITS / Endomorphism<Point>::PARTS); i++)
        C::twice(&total, &total);
    return to_affine<Point>({total})[0];
}

template <class Point>
void sum_piece(const pfe_array &out, const pfe_array &s, const pfe_array &a, const pfe_array &start,
               size_t begin, size_t end) {
    const lanes::Kernels &kernels = lanes::chosen->for_count(end - begin);
    const size_t length = columns(a), count = divide_up(end - begin, kernels.count) * kernels.count;

    // Zero times the generator stands for the identity, and fills the idle lanes.
    std::vector<Point> points(length * count, *Curve<Point>::generator());
    Scratch<Number<4>> bits(points.size());
    const Splitter<Point> splitter;
    for (size_t i = 0; i < points.size(); i++) {
        const size_t row = begin + i % count, column = i / count;
        if (row < end && !is_identity(row_of<Point>(a, row)[column])) {
            points[i] = row_of<Point>(a, row)[column];
            splitter.split(bits[i], row_of<Scalar>(s, row)[column]);
        } else {
            splitter.split(bits[i], Scalar{});
        }
    }
    const std::vector<RungTable<Point>> tables = rung_tables(points);
    std::vector<lanes::Multiple> multiples(points.size());
    for (size_t i = 0; i < points.size(); i++)
        multiples[i] = {tables[i].data(), &bits[i]};

    Scratch<Point> sums(count);
    std::fill_n(sums.data(), count, element_of<Point>(start, 0));
    lanes_of<Point>(kernels).shared_ladders(sums.data(), multiples.data(), count, length,
                                            Endomorphism<Point>::PARTS, RUNGS);
    Point surplus = at_the_top(element_of<Point>(start, 0));
    negate(surplus);
    Adder<Point> adder(count);
    for (size_t row = begin; row < end; row++)
        adder.add_any(element_of<Point>(out, row), sums[row - begin], surplus);
    adder.flush();
}

} // namespace

pfe_status sum_short_rows(pfe_call *call, const pfe_array &out, const pfe_array &s,
                          const pfe_array &a, const pfe_array &start) {
    const auto work = out.kind == PFE_G1 ? sum_piece<G1> : sum_piece<G2>;
    const size_t terms = out.kind == PFE_G1 ? 256 : 128; // whose tables stay in cache
    const size_t most = std::max<size_t>(terms / columns(a), 64);
    return parallel(call, rows(a), even_grain(call, rows(a), most),
                    [&](size_t begin, size_t end) { work(out, s, a, start, begin, end); });
}

} // namespace pfe::batch
