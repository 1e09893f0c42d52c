/* Sums of multiples of public points by secret scalars, in lanes and in constant time.
 *
 * Work:  each point gets a table of its odd multiples, and adds one entry to a running sum for each
 *        window of its scalar (Straus, 1964). The windows are joined last, by Horner's rule.
 *        Pippenger's buckets need fewer sums, but their addresses would show the scalars.
 * Edges: the running sums start at a random point in half of the lanes, and at its negative in the
 *        others. Whatever the inputs are, a sum then meets equal or opposite points with a chance
 *        of 2/q. So a result is wrong with a chance below 2⁻²⁰⁰, for up to 2⁴⁰ terms.
 */
#include "affine.hpp"
#include "common/parallel.hpp"
#include "signed_bits.hpp"

namespace pfe::batch {
namespace {

constexpr size_t SCALAR_BITS = 255, DOT_WINDOWS = SCALAR_BITS / lanes::DOT_WINDOW;
static_assert(SCALAR_BITS % lanes::DOT_WINDOW == 0);

// Σ 2^(DOT_WINDOW·w)·sums[w].
template <class Point>
Point join_windows(const Point *sums) {
    using C = Curve<Point>;
    typename C::Jacobian total{};
    for (size_t w = DOT_WINDOWS; w-- > 0;) {
        for (size_t bit = 0; bit < lanes::DOT_WINDOW; bit++)
            C::twice(&total, &total);
        C::add_affine(&total, &total, &sums[w]);
    }
    auto inverse = total.z;
    Fp scratch[2];
    invert_all(&inverse, 1, scratch); // the identity's zero stays zero, which gives (0, 0)
    return C::affine(total, inverse);
}

template <class Point>
Point sum_of_multiples(Row<Scalar> scalars, Row<Point> points, size_t count, const Point &start) {
    constexpr OwnScalar radix = OwnScalar::constant("1", SCALAR_BITS);
    const OwnScalar total = radix - OwnScalar::one();
    const lanes::Kernels &kernels = lanes::chosen->for_count(count);
    Scratch<Number<4>> bits(count + kernels.count);
    std::vector<lanes::Multiple> multiples;
    auto include = [&](const Point &point, const Scalar &k) {
        bits[multiples.size()] = halfway(k, total);
        multiples.push_back({&point, &bits[multiples.size()]});
    };
    for (size_t i = 0; i < count; i++)
        if (!is_identity(points[i]))
            include(points[i], scalars[i]);
    while (multiples.size() % kernels.count != 0)
        include(*Curve<Point>::generator(), Scalar{});

    Scratch<Point> sums(kernels.count * DOT_WINDOWS);
    const size_t half = kernels.count * DOT_WINDOWS / 2;
    std::fill_n(sums.data(), 2 * half, start);
    for (size_t i = 0; i < half; i++)
        negate(sums[i]);
    lanes_of<Point>(kernels).window_sums(sums.data(), multiples.data(), multiples.size(),
                                         DOT_WINDOWS);
    Adder<Point> adder(half);
    for (size_t left = half; left >= DOT_WINDOWS; left /= 2) {
        for (size_t i = 0; i < left; i++)
            adder.add_any(sums[i], sums[i], sums[left + i]);
        adder.flush();
    }
    return join_windows(sums.data());
}

// A long row is cut into pieces, which threads share and a cancellation can come between.
template <class Point>
pfe_status sum_rows(pfe_call *call, const pfe_array &out, const pfe_array &s, const pfe_array &a,
                    const pfe_array &start) {
    const size_t n = columns(a), length = std::max<size_t>(even_grain(call, n, 4096), 128);
    const size_t pieces = divide_up(n, length);
    const std::unique_ptr<Point[]> sums(new (std::nothrow) Point[rows(a) * pieces]);
    if (!sums)
        return PFE_NO_MEMORY;
    pfe_status status = parallel(call, rows(a) * pieces, 1, [&](size_t piece, size_t) {
        const size_t row = piece / pieces, first = piece % pieces * length;
        const Row<Scalar> scalars{&row_of<Scalar>(s, row)[first], s.stride[3]};
        const Row<Point> points{&row_of<Point>(a, row)[first], a.stride[3]};
        sums[piece] = sum_of_multiples(scalars, points, smaller(length, n - first),
                                       element_of<Point>(start, 0));
    });
    if (status == PFE_OK)
        status = parallel(call, rows(a), 512, [&](size_t begin, size_t end) {
            Adder<Point> adder(end - begin);
            for (size_t piece = 1; piece < pieces; piece++) {
                for (size_t row = begin; row < end; row++)
                    adder.add_any(sums[row * pieces], sums[row * pieces],
                                  sums[row * pieces + piece]);
                adder.flush();
            }
            for (size_t row = begin; row < end; row++)
                element_of<Point>(out, row) = sums[row * pieces];
        });
    wipe(sums.get(), rows(a) * pieces * sizeof(Point));
    return status;
}

} // namespace
} // namespace pfe::batch

pfe_status pfe_sum_multiples(pfe_call *call, const pfe_array *out, const pfe_array *s,
                             const pfe_array *a, const pfe_array *start) {
    namespace batch = pfe::batch;
    constexpr size_t LONGEST_SHORT_ROW = 16;
    if (pfe::columns(*a) <= LONGEST_SHORT_ROW &&
        batch::repays_ladder(out->kind, pfe::rows(*a) / call->threads))
        return batch::sum_short_rows(call, *out, *s, *a, *start);
    const auto work = out->kind == PFE_G1 ? batch::sum_rows<batch::G1> : batch::sum_rows<batch::G2>;
    return work(call, *out, *s, *a, *start);
}
