// Sums of points, weighted by small public integers: products with a matrix such as F or P.
#include "common/parallel.hpp"
#include "lists.hpp"

namespace pfe::batch {
namespace {

// The width of digit that needs the fewest additions, for n weights of `bits` bits.
unsigned digit_width(unsigned bits, size_t n) {
    auto cost = [&](unsigned width) {
        const size_t buckets = size_t(1) << width;
        return divide_up(bits, width) * (n - n / buckets + width * buckets / 2 - buckets);
    };
    unsigned best = 1;
    for (unsigned width = 2; width <= std::min(bits, 10u); width++)
        if (cost(width) < cost(best))
            best = width;
    return best;
}

/* weighted_sums: Σ weight·point over columns [first, last) of rows [begin, end).
 *
 * The magnitudes are cut into digits. Each point, with its weight's sign, goes into one bucket for
 * each digit that is not zero. The buckets are then summed for each bit, and the bits by Horner's
 * rule.
 */
template <class Point>
auto weighted_sums(const pfe_array &a, const pfe_array &weights, size_t begin, size_t end,
                   size_t first, size_t last) {
    const size_t count = end - begin;
    unsigned bits = 1;
    for (size_t r = begin; r < end; r++) {
        const Row<int64_t> row = row_of<int64_t>(weights, r);
        bits = std::max(bits, widest({&row[first], row.stride}, last - first));
    }
    const size_t width = digit_width(bits, last - first), digits = divide_up(bits, width);
    const size_t values = size_t(1) << width;

    auto into_buckets = [&](auto put) {
        for (size_t r = 0; r < count; r++) {
            const Row<Point> points = row_of<Point>(a, begin + r);
            const Row<int64_t> row = row_of<int64_t>(weights, begin + r);
            for (size_t i = first; i < last; i++) {
                size_t digit = r * digits;
                for (uint64_t rest = magnitude(row[i]); rest; rest >>= width, digit++)
                    if (const size_t value = rest & (values - 1))
                        put(digit * values + value, points[i], row[i] < 0);
            }
        }
    };
    Adder<Point> adder(512);
    const Lists<Point> buckets(count * digits * values, into_buckets, adder);

    auto into_bits = [&](auto put) {
        for (size_t bucket = 0; bucket < count * digits * values; bucket++)
            if (const Point *sum = buckets.sum(bucket))
                for (size_t bit = 0; bit < width; bit++)
                    if (bucket >> bit & 1)
                        put((bucket >> width) * width + bit, *sum, false);
    };
    const Lists<Point> planes(count * digits * width, into_bits, adder);

    std::vector<typename Curve<Point>::Jacobian> totals(count);
    for (size_t r = 0; r < count; r++)
        for (size_t bit = bits; bit-- > 0;) {
            Curve<Point>::twice(&totals[r], &totals[r]);
            if (const Point *sum = planes.sum(r * digits * width + bit))
                Curve<Point>::add_affine(&totals[r], &totals[r], sum);
        }
    return to_affine<Point>(totals);
}

template <class Point>
pfe_status combine_points(pfe_call *call, const pfe_array &out, const pfe_array &a,
                          const pfe_array &weights) {
    constexpr size_t TERMS = 4096; // to a piece: enough to share inversions, and still in cache
    const size_t n = columns(a);
    return parallel(call, rows(a), TERMS / (n + 16), [&](size_t begin, size_t end) {
        std::vector<typename Curve<Point>::Jacobian> totals(end - begin);
        for (size_t first = 0; first < n && !cancelled(call); first += TERMS) {
            const std::vector<Point> sums =
                weighted_sums<Point>(a, weights, begin, end, first, std::min(n, first + TERMS));
            for (size_t r = 0; r < totals.size(); r++)
                Curve<Point>::add_affine(&totals[r], &totals[r], &sums[r]);
        }
        const std::vector<Point> sums = to_affine<Point>(totals);
        for (size_t r = begin; r < end; r++)
            element_of<Point>(out, r) = sums[r - begin];
    });
}

} // namespace

pfe_status combine(pfe_call *call, const pfe_array &out, const pfe_array &a,
                   const pfe_array &weights) {
    return (out.kind == PFE_G1 ? combine_points<G1> : combine_points<G2>)(call, out, a, weights);
}

} // namespace pfe::batch
