// Decodes points many at a time: their square roots in lanes, and their subgroup checks as sums.
#include "decoding.hpp"
#include "subgroup.hpp"

namespace pfe::batch {
namespace {

// roots[i] is a square root of values[i], if that has one. As p = 3 mod 4, it is a^((p + 1)/4).
void square_roots(std::vector<Fp> &roots, const std::vector<Fp> &values) {
    roots = values;
    lanes::chosen->for_count(roots.size()).inverse_roots(roots.data(), roots.size());
    for (size_t i = 0; i < roots.size(); i++)
        mul(roots[i], roots[i], values[i]);
}

/* (x + y·u)² = a has x² = t, for one of t = (a₀ ± √norm)/2, and y = a₁/2x.
 *
 * With s = t^((p - 3)/4), either s·t is that x and s its inverse, or else (s·t)² = -t, and then s·t
 * is y and -s its inverse.
 */
void square_roots(std::vector<Fp2> &roots, const std::vector<Fp2> &values) {
    std::vector<Fp> t(values.size()), s;
    for (size_t i = 0; i < values.size(); i++)
        norm(t[i], values[i]);
    square_roots(s, t);
    for (size_t i = 0; i < values.size(); i++) {
        add(t[i], s[i], parts<Fp>(values[i])[0]);
        halve(t[i]);
    }
    s = t;
    lanes::chosen->for_count(s.size()).inverse_roots(s.data(), s.size());
    roots.resize(values.size());
    for (size_t i = 0; i < values.size(); i++) {
        Fp *root = parts<Fp>(roots[i]), square;
        mul(root[0], s[i], t[i]);
        mul(root[1], s[i], parts<Fp>(values[i])[1]);
        halve(root[1]);
        sqr(square, root[0]);
        if (!when_equal(square, t[i])) {
            std::swap(root[0], root[1]);
            negate_if(1, root[0]);
        }
    }
}

// Without its flags. Zero if it is not canonical.
template <class Field>
Field read_field(const uint8_t *bytes) {
    constexpr size_t DEGREE = sizeof(Field) / sizeof(Fp);
    uint8_t plain[sizeof(Field)];
    std::memcpy(plain, bytes, sizeof plain);
    plain[0] &= ~(Parameters::SMALLER_Y | Parameters::LARGER_Y | Parameters::AT_INFINITY);
    Field x;
    for (size_t i = 0; i < DEGREE; i++)
        if (!read_coordinate(parts<Fp>(x)[DEGREE - 1 - i], plain + i * sizeof(Fp)))
            return {};
    return x;
}

/* Finds the points of the curve that these bytes encode, and stops at the first that is none.
 *
 * A y from the hints, or else from the lanes, is only a guess. It stands if it is on the curve and
 * the host encodes the point as these very bytes. All else is left to the host: the identity, a
 * wrong hint, the rare root that the formula misses, and every fault.
 */
template <class Point>
pfe_status decompress(std::vector<Point> &points, const uint8_t *bytes, const uint8_t *hints,
                      size_t count) {
    using C = Curve<Point>;
    using Field = typename C::Field;
    constexpr size_t SIZE = sizeof(Field);
    std::vector<Field> xs, squares, ys;
    if (hints || (lanes::chosen && !lanes::host_points_faster && count > 3)) {
        const Field b = C::b();
        for (size_t i = 0; i < count; i++) {
            const Field &x = xs.emplace_back(read_field<Field>(bytes + i * SIZE));
            Field &square = squares.emplace_back();
            sqr(square, x);
            mul(square, square, x);
            add(square, square, b);
            if (hints)
                ys.push_back(read_field<Field>(hints + i * SIZE));
        }
        if (!hints)
            square_roots(ys, squares);
    }
    auto guess = [&](size_t i, Point &point) {
        Field square;
        sqr(square, ys[i]);
        if (!when_equal(square, squares[i]) || when_equal(xs[i], Field{}))
            return false;
        point = {xs[i], ys[i]};
        for (int side = 0; side < 2; side++, negate(point)) {
            uint8_t encoded[SIZE];
            C::compress(encoded, &point);
            if (std::memcmp(encoded, bytes + i * SIZE, SIZE) == 0)
                return true;
        }
        return false;
    };
    for (size_t i = 0; i < count; i++) {
        Point point;
        if (ys.empty() || !guess(i, point))
            if (const pfe_status fault = C::decode_unchecked(point, bytes + i * SIZE))
                return fault;
        points.push_back(point);
    }
    return PFE_OK;
}

} // namespace

pfe_status decode(pfe_call *call, const pfe_array &out, const uint8_t *bytes,
                  const uint8_t *hints) {
    return with_point(out.kind, [&](auto kind) {
        using Point = decltype(kind);
        auto work = [&](size_t begin, size_t end, pfe_status &fault) {
            std::vector<Point> points;
            const size_t start = begin * (sizeof(Point) / 2);
            fault = decompress(points, bytes + start, hints ? hints + start : nullptr, end - begin);
            const size_t good = count_in_subgroup(points);
            if (good < points.size())
                fault = PFE_OFF_SUBGROUP;
            Cursor<Point> cursor(out, begin);
            for (size_t i = 0; i < good; i++)
                cursor.next() = points[i];
            return begin + good;
        };
        const size_t grain = std::max<size_t>(even_grain(call, elements(out), 8192), 8);
        return decode_in_pieces(call, elements(out), grain, work);
    });
}

} // namespace pfe::batch
