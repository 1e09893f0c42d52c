// Sums of affine points that share one inversion: about six field products a sum.
#pragma once

#include "elements.hpp"

#include <vector>

namespace pfe {

// Queues sums and computes them together at flush(), or when the queue is full. Until then the
// operands must not change, and no queued sum may read what another writes.
template <class Point>
class Adder {
    using Field = typename Curve<Point>::Field;

  public:
    explicit Adder(size_t capacity)
        : capacity_(capacity), denominators_(capacity), scratch_(2 * capacity) {
        sums_.reserve(capacity);
    }

    // For a ≠ ±b, neither the identity. Constant time.
    void add_distinct(Point &out, const Point &a, const Point &b) {
        sub(denominators_[sums_.size()], b.x, a.x);
        queue({&out, &a, &b, false});
    }

    // For any points. Constant time.
    void add_any(Point &out, const Point &a, const Point &b) {
        Field &denominator = denominators_[sums_.size()];
        Field twice_y;
        sub(denominator, b.x, a.x);
        add(twice_y, a.y, a.y);
        assign_if(mask_if_equal(a.x, b.x), denominator, twice_y);
        assign_if(mask_if_equal(denominator, Field{}), denominator, one<Field>());
        queue({&out, &a, &b, true});
    }

    // For any public points.
    void add_public(Point &out, const Point &a, const Point &b) {
        const uint64_t ax = word_of(a.x, 0), bx = word_of(b.x, 0);
        if (ax != bx && ax != 0 && bx != 0)
            add_distinct(out, a, b);
        else
            add_any(out, a, b);
    }

    void flush() {
        invert_all(denominators_.data(), sums_.size(), scratch_.data());
        for (size_t i = 0; i < sums_.size(); i++) {
            const Sum &sum = sums_[i];
            if (sum.complete) {
                finish_any(*sum.out, *sum.a, *sum.b, denominators_[i]);
            } else {
                Field slope;
                sub(slope, sum.b->y, sum.a->y);
                mul(slope, slope, denominators_[i]);
                third_point(*sum.out, *sum.a, *sum.b, slope);
            }
        }
        sums_.clear();
    }

  private:
    struct Sum {
        Point *out;
        const Point *a, *b;
        bool complete;
    };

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
        const Mask same_x = mask_if_equal(a.x, b.x);
        Field slope, tangent;
        sub(slope, b.y, a.y);
        sqr(tangent, a.x);
        triple(tangent, tangent);
        assign_if(same_x, slope, tangent);
        mul(slope, slope, inverse);
        Point sum;
        third_point(sum, a, b, slope);
        assign_if(same_x & ~mask_if_equal(a.y, b.y), sum, Point{});
        assign_if(is_identity(a), sum, b);
        assign_if(is_identity(b), sum, a);
        out = sum;
    }

    size_t capacity_;
    std::vector<Sum> sums_;
    Scratch<Field> denominators_;
    Scratch<Fp> scratch_;
};

// Converts public Jacobian points with one inversion.
template <class Point>
std::vector<Point> to_affine(const std::vector<typename Curve<Point>::Jacobian> &points) {
    using Field = typename Curve<Point>::Field;
    std::vector<Field> inverses;
    for (const auto &point : points)
        inverses.push_back(mask_if_equal(point.z, Field{}) ? one<Field>() : point.z);
    std::vector<Fp> scratch(2 * points.size());
    invert_all(inverses.data(), inverses.size(), scratch.data());
    std::vector<Point> out(points.size());
    for (size_t i = 0; i < points.size(); i++) {
        if (mask_if_equal(points[i].z, Field{}))
            continue;
        Field power;
        sqr(power, inverses[i]);
        mul(out[i].x, points[i].x, power);
        mul(power, power, inverses[i]);
        mul(out[i].y, points[i].y, power);
    }
    return out;
}

} // namespace pfe
