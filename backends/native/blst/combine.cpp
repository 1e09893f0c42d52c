// Sums weighted by small public integers: products with a matrix such as F or P.
#include "affine.hpp"
#include "common/parallel.hpp"
#include "scalars.hpp"

#include <numeric>

using namespace pfe;

namespace {

unsigned widest(Row<int64_t> weights, size_t n) {
    uint64_t all = 0;
    for (size_t i = 0; i < n; i++)
        all |= magnitude(weights[i]);
    return bit_length(all);
}

// Lists of points, each of which is replaced by its sum. All the lists share each inversion.
template <class Point>
class Lists {
  public:
    // visit(put) must call put(list, point, negative) for each member, alike both times it is run.
    template <class Visit>
    Lists(size_t lists, Visit visit, Adder<Point> &adder) : starts_(lists + 1) {
        visit([&](size_t list, const Point &, bool) { starts_[list + 1]++; });
        const size_t longest = *std::max_element(starts_.begin(), starts_.end());
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        points_.reset(new Point[starts_.back()]);
        std::vector<size_t> ends = starts_;
        visit([&](size_t list, const Point &point, bool negative) {
            Point &member = points_[ends[list]++] = point;
            if (negative)
                negate(member);
        });
        for (size_t step = 1; step < longest; step *= 2) {
            for (size_t list = 0; list < lists; list++)
                for (size_t i = starts_[list]; i + step < ends[list]; i += 2 * step)
                    adder.add_public(points_[i], points_[i], points_[i + step]);
            adder.flush();
        }
    }

    // Null for an empty list.
    const Point *sum(size_t list) const {
        return starts_[list] == starts_[list + 1] ? nullptr : &points_[starts_[list]];
    }

  private:
    std::vector<size_t> starts_;
    std::unique_ptr<Point[]> points_;
};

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

// Bit by bit, with the squarings shared.
void combine(GT &out, Row<GT> a, Row<int64_t> weights, size_t n) {
    out = one<GT>();
    for (unsigned bit = widest(weights, n); bit-- > 0;) {
        blst_fp12_cyclotomic_sqr(&out, &out);
        for (size_t i = 0; i < n; i++)
            if (magnitude(weights[i]) >> bit & 1) {
                GT factor = a[i];
                if (weights[i] < 0)
                    negate(factor);
                mul(out, out, factor);
            }
    }
}

// The weights are not in Montgomery form, which leaves the total a factor 2^256 short.
void combine(Scalar &out, Row<Scalar> a, Row<int64_t> weights, size_t n) {
    ProductSum by_sign[2];
    for (size_t i = 0; i < n; i++)
        by_sign[weights[i] < 0].add(a[i], {{magnitude(weights[i]), 0, 0, 0}});
    const Scalar positive = by_sign[0].total(), negative = by_sign[1].total();
    blst_fr_sub(&out, &positive, &negative);
    out = times_radix(out);
}

} // namespace

pfe_status pfe_combine(pfe_call *call, const pfe_array *out, const pfe_array *a,
                       const pfe_array *weights) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        if constexpr (is_point<T>) {
            return combine_points<T>(call, *out, *a, *weights);
        } else {
            const size_t n = columns(*a), terms = std::is_same_v<T, GT> ? 64 : CHEAP_GRAIN;
            auto work = [&](size_t r, T &sum) {
                combine(sum, row_of<T>(*a, r), row_of<int64_t>(*weights, r), n);
            };
            return each_element<T>(call, terms / (n + 8), work, out);
        }
    });
}
