// The lines of the Miller loop, from affine steps on the twist Y² = X³ + 4ξ.
#pragma once

#include "arithmetic/merging.hpp"
#include "batch/host.hpp"

#include <array>
#include <vector>

namespace pfe::batch {

constexpr size_t STEP_COUNT = STEPS<Bls12381>.size();

// The other steps double.
constexpr bool adds(size_t step) { return STEPS<Bls12381>[step] == Step::ADD; }

// Y - slope·X + constant.
struct Line {
    Fp2 slope, constant;
};
using Lines = std::array<Line, STEP_COUNT>;

// Takes points of G2 through the loop together, with one inversion a step. None may be the
// identity. They have prime order, so no step meets a zero denominator.
class Stepper {
  public:
    explicit Stepper(std::vector<const G2 *> points)
        : points_(std::move(points)), inverses_(points_.size()), scratch_(2 * points_.size()) {
        for (const G2 *point : points_)
            running_.push_back(*point);
    }

    void begin_step(size_t step) {
        adds_ = adds(step);
        for (size_t i = 0; i < running_.size(); i++)
            if (adds_)
                sub(inverses_[i], running_[i].x, points_[i]->x);
            else
                add(inverses_[i], running_[i].y, running_[i].y);
        invert_all(inverses_.data(), inverses_.size(), scratch_.data());
    }

    const G2 &running(size_t i) const { return running_[i]; }

    // Moves point i through the current step, and gives that step's line.
    void advance(size_t i, Line &line) {
        G2 &r = running_[i];
        Fp2 t;
        if (adds_) {
            sub(t, r.y, points_[i]->y);
        } else {
            sqr(t, r.x);
            triple(t, t);
        }
        mul(line.slope, t, inverses_[i]);
        mul(t, line.slope, r.x);
        sub(line.constant, t, r.y); // c = λ·x - y
        sqr(t, line.slope);
        sub(t, t, adds_ ? points_[i]->x : r.x);
        sub(r.x, t, r.x); // x' = λ² - x - x_other
        mul(t, line.slope, r.x);
        sub(r.y, line.constant, t); // y' = c - λ·x'
    }

  private:
    std::vector<const G2 *> points_;
    std::vector<G2> running_;
    std::vector<Fp2> inverses_;
    std::vector<Fp> scratch_;
    bool adds_ = false;
};

// What a line needs of a point of G1.
struct LinePoint {
    Fp inverse_y, minus_x_over_y;
};

// out = g·(a + b·v), in five products.
inline void times_linear(Fp6 &out, const Fp6 &g, const Fp2 &a, const Fp2 &b, const Fp2 &a_plus_b,
                         const Fp2 &xi_b) {
    WideFp2 low, high, middle;
    Fp2 sum;
    mul(low, g.fp2[0], a);
    mul(high, g.fp2[1], b);
    add(sum, g.fp2[0], g.fp2[1]);
    mul(middle, sum, a_plus_b);
    sub(middle, middle, low);
    sub(middle, middle, high);
    add_product(low, g.fp2[2], xi_b);
    add_product(high, g.fp2[2], a);
    reduce(out.fp2[0], low);
    reduce(out.fp2[1], middle);
    reduce(out.fp2[2], high);
}

// Multiplies f by the line at (X, Y) = (x·w², y·w³), over y. That is a + b·v + v·w, and the final
// exponentiation removes the factor 1/y.
inline void multiply_by_line(Fp12 &f, const Line &line, const LinePoint &p) {
    Fp2 a, b, a_plus_b, xi_b;
    mul(a, line.constant, p.inverse_y);
    mul(b, line.slope, p.minus_x_over_y);
    add(a_plus_b, a, b);
    times_xi(xi_b, b);

    Fp6 even, odd;
    Fp2(&f0)[3] = f.fp6[0].fp2, (&f1)[3] = f.fp6[1].fp2;
    times_linear(even, f.fp6[0], a, b, a_plus_b, xi_b);
    times_linear(odd, f.fp6[1], a, b, a_plus_b, xi_b);
    // f0 = even + v²·f1 and f1 = odd + v·f0, in an order that reads each entry before it changes.
    Fp2 wrapped[3];
    times_xi(wrapped[0], f1[1]);
    times_xi(wrapped[1], f1[2]);
    times_xi(wrapped[2], f0[2]);
    add(f0[2], even.fp2[2], f1[0]);
    add(f1[0], odd.fp2[0], wrapped[2]);
    add(f1[1], odd.fp2[1], f0[0]);
    add(f1[2], odd.fp2[2], f0[1]);
    add(f0[0], even.fp2[0], wrapped[0]);
    add(f0[1], even.fp2[1], wrapped[1]);
}

} // namespace pfe::batch
