// Sums of affine points that share one inversion: about six field products a sum.
#pragma once

#include "host.hpp"

#include <vector>

namespace pfe::batch {

// Queues sums and computes them together at flush(), or when the queue is full. Until then the
// operands must not change, and no queued sum may read what another writes.
template <class Point>
class Adder {
    using Field = typename Curve<Point>::Field;

  public:
    explicit Adder(size_t capacity) : capacity_(capacity) { sums_.reserve(capacity); }

    // For a ≠ ±b, neither the identity. Constant time.
    void add_distinct(Point &out, const Point &a, const Point &b) { queue({&out, &a, &b, false}); }

    // For any points. Constant time.
    void add_any(Point &out, const Point &a, const Point &b) { queue({&out, &a, &b, true}); }

    // For any public points.
    void add_public(Point &out, const Point &a, const Point &b) {
        const uint64_t ax = fingerprint(a.x), bx = fingerprint(b.x);
        if (ax != bx && ax != 0 && bx != 0)
            add_distinct(out, a, b);
        else
            add_any(out, a, b);
    }

    void flush() {
        if (lanes::chosen && !lanes::host_points_faster && sums_.size() >= LEAST_IN_LANES) {
            lanes_of<Point>(*lanes::chosen).add(sums_.data(), sums_.size());
        } else if (!sums_.empty()) {
            add_on_host();
        }
        sums_.clear();
    }

  private:
    using Sum = lanes::Sum;
    static constexpr size_t LEAST_IN_LANES = 12;

    static const Point &at(const void *point) { return *static_cast<const Point *>(point); }

    void add_on_host() {
        Scratch<Field> inverses(sums_.size());
        Scratch<Fp> scratch(2 * sums_.size());
        for (size_t i = 0; i < sums_.size(); i++) {
            const Point &a = at(sums_[i].a), &b = at(sums_[i].b);
            sub(inverses[i], b.x, a.x);
            if (sums_[i].complete) {
                Field twice_y;
                add(twice_y, a.y, a.y);
                replace_when(when_equal(a.x, b.x), inverses[i], twice_y);
                replace_when(when_equal(inverses[i], Field{}), inverses[i], one<Field>());
            }
        }
        invert_all(inverses.data(), sums_.size(), scratch.data());
        for (size_t i = 0; i < sums_.size(); i++) {
            Point &out = *static_cast<Point *>(sums_[i].out);
            const Point &a = at(sums_[i].a), &b = at(sums_[i].b);
            if (sums_[i].complete) {
                finish_any(out, a, b, inverses[i]);
            } else {
                Field slope;
                sub(slope, b.y, a.y);
                mul(slope, slope, inverses[i]);
                third_point(out, a, b, slope);
            }
        }
    }

    void queue(const Sum &sum) {
        sums_.push_back(sum);
        if (sums_.size() == capacity_)
            flush();
    }

    // x = λ² - x_a - x_b, y = λ·(x_b - x) - y_b. `out` may be a, but not b.
    static void third_point(Point &out, const Point &a, const Point &b, const Field &slope) {
        Field t;
        sqr(t, slope);
        sub(t, t, a.x);
        sub(out.x, t, b.x);
        sub(t, b.x, out.x);
        mul(t, t, slope);
        sub(out.y, t, b.y);
    }

    static void finish_any(Point &out, const Point &a, const Point &b, const Field &inverse) {
        const Word same_x = when_equal(a.x, b.x);
        Field slope, tangent;
        sub(slope, b.y, a.y);
        sqr(tangent, a.x);
        triple(tangent, tangent);
        replace_when(same_x, slope, tangent);
        mul(slope, slope, inverse);
        Point sum;
        third_point(sum, a, b, slope);
        replace_when(same_x & ~when_equal(a.y, b.y), sum, Point{});
        replace_when(is_identity(a), sum, b);
        replace_when(is_identity(b), sum, a);
        out = sum;
    }

    size_t capacity_;
    std::vector<Sum> sums_;
};

// Converts public Jacobian points with one inversion.
template <class Point>
std::vector<Point> to_affine(const std::vector<typename Curve<Point>::Jacobian> &points) {
    using Field = typename Curve<Point>::Field;
    std::vector<Field> inverses;
    for (const auto &point : points)
        inverses.push_back(when_equal(point.z, Field{}) ? one<Field>() : point.z);
    std::vector<Fp> scratch(2 * points.size());
    invert_all(inverses.data(), inverses.size(), scratch.data());
    std::vector<Point> out(points.size());
    for (size_t i = 0; i < points.size(); i++)
        if (!when_equal(points[i].z, Field{}))
            out[i] = Curve<Point>::affine(points[i], inverses[i]);
    return out;
}

} // namespace pfe::batch
