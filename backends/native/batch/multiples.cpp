// Multiples of points with tables by secret scalars, in constant time.
#include "affine.hpp"
#include "arithmetic/digits.hpp"
#include "common/parallel.hpp"
#include "lookup.hpp"
#include "shared_points.hpp"

namespace pfe::batch {
namespace {

static_assert(size_t(1) << (MOST_WINDOW - 1) <= MOST_ENTRIES);

/* multiply_fixed: one piece of out = s·a, for points with tables of multiples.
 *
 * Work:  one entry is fetched for each window of each scalar, and neighbours are summed in a tree,
 *        with one inversion a level.
 * Edges: a sum over some of the windows is a power of two times an odd number below q, and so are
 *        the sum and the difference of two neighbours. Only at the root can the two be equal or
 *        opposite, so only the root needs the complete formula. The identity has the generator's
 *        table, and its results are cleared.
 * int64: only the first quarter of the windows is used. The root then adds their sum to ∓a, if the
 *        scalar was rounded up, or else to the identity.
 */
template <class Point>
void multiply_fixed(const pfe_array &out, const pfe_array &a, const pfe_array &s, size_t begin,
                    size_t end) {
    const bool small = s.form == PFE_FITS_INT64;
    const Windows windows{size_t(a.form)}, used = windows.used_by(s);
    const size_t count = end - begin, digit_count = used.count(), width = digit_count + small;
    const SharedPoints order(a, begin);

    Scratch<OddDigits> digits(count);
    std::vector<const Point *> tables(count);
    for (size_t i = 0; i < count; i++) {
        set_digits(digits[i], order.element<Scalar>(s, i), small);
        tables[i] = static_cast<const Point *>(a.tables) + order.place(a, i) * windows.points();
    }
    Scratch<Point> terms(count * width);
    Scratch<uint32_t> indices(count + 7);
    Scratch<Word> signs(count);
    std::fill_n(indices.data(), count + 7, 0);
    for (size_t first = 0, next = 0; first < count; first = next) { // those that share a table
        while (next < count && tables[next] == tables[first])
            next++;
        for (size_t w = 0; w < digit_count; w++) {
            for (size_t i = first; i < next; i++)
                indices[i] = uint32_t(digits[i].entry(used, w, signs[i]));
            look_up(&terms[first * width + w], width, tables[first] + w * windows.entries(),
                    windows.entries(), &indices[first], next - first);
            for (size_t i = first; i < next; i++)
                negate_if(signs[i] & 1, terms[i * width + w].y);
        }
    }
    for (size_t i = 0; small && i < count; i++) {
        Point &correction = terms[i * width + width - 1] = *tables[i];
        negate_if(~digits[i].negated & 1, correction.y);
        replace_when(~digits[i].when_rounded_up(), correction, Point{});
    }

    Adder<Point> adder(count * (width / 2));
    size_t step = 1;
    for (; (small ? step : 2 * step) < digit_count; step *= 2) {
        for (Point *t = terms.data(); t != terms.data() + count * width; t += width)
            for (size_t w = 0; w + step < digit_count; w += 2 * step)
                adder.add_distinct(t[w], t[w], t[w + step]);
        adder.flush();
    }
    for (Point *t = terms.data(); t != terms.data() + count * width; t += width)
        adder.add_any(t[0], t[0], t[small ? width - 1 : step]);
    adder.flush();

    for (size_t i = 0; i < count; i++) {
        const bool vanishes = is_identity(order.element<Point>(a, i));
        order.element<Point>(out, i) = vanishes ? Point{} : terms[i * width];
    }
}

template <class Point>
void fill_tables(const pfe_array &a, size_t begin, size_t end) {
    using C = Curve<Point>;
    const Windows windows{size_t(a.form)};
    std::vector<typename C::Jacobian> powers; // for each window, its first entry and twice that
    std::vector<Point *> starts;
    for (size_t i = begin; i < end; i++) {
        const Point &point = element_of<Point>(a, i);
        const ptrdiff_t number = &point - static_cast<const Point *>(a.data);
        typename C::Jacobian power;
        C::from_affine(&power, is_identity(point) ? C::generator() : &point);
        for (size_t bit = 0; bit < windows.count() * windows.bits; bit++) {
            if (bit % windows.bits < 2)
                powers.push_back(power);
            C::twice(&power, &power);
        }
        for (size_t w = 0; w < windows.count(); w++)
            starts.push_back(static_cast<Point *>(a.tables) + number * windows.points() +
                             w * windows.entries());
    }
    const std::vector<Point> affine = to_affine<Point>(powers);
    Adder<Point> adder(starts.size());
    for (size_t w = 0; w < starts.size(); w++)
        starts[w][0] = affine[2 * w];
    for (size_t entry = 1; entry < windows.entries(); entry++) {
        for (size_t w = 0; w < starts.size(); w++)
            adder.add_distinct(starts[w][entry], starts[w][entry - 1], affine[2 * w + 1]);
        adder.flush();
    }
}

} // namespace

pfe_status prepare_multiples(pfe_call *call, const pfe_array &points) {
    const auto fill = points.kind == PFE_G1 ? fill_tables<G1> : fill_tables<G2>;
    return parallel(call, elements(points), 4,
                    [&](size_t begin, size_t end) { fill(points, begin, end); });
}

pfe_status multiply(pfe_call *call, const pfe_array &out, const pfe_array &a, const pfe_array &s) {
    const auto work = out.kind == PFE_G1 ? multiply_fixed<G1> : multiply_fixed<G2>;
    const size_t cheaper = s.form == PFE_FITS_INT64 ? 4 : 1;
    const size_t most = out.kind == PFE_G1 ? 112 : 56; // whose terms stay in cache
    return parallel(call, elements(out),
                    fair_grain(call, elements(out), 16 * cheaper, most * cheaper),
                    [&](size_t begin, size_t end) { work(out, a, s, begin, end); });
}

} // namespace pfe::batch
