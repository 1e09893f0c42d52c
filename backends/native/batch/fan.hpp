/* The fingerprints of points in a row: P + k·S, for k from -half to half. All of it is public.
 *
 * P + Q and P - Q have one denominator, and a fingerprint needs only x. So a point costs three and
 * a half products, where a sum costs six.
 */
#pragma once

#include "affine.hpp"

namespace pfe::batch {

class Fan {
  public:
    static constexpr size_t BATCH = 256; // denominators that are worth an inversion

    explicit Fan(const G1 &step) : multiples_{step}, adder_(BATCH) {}

    // Adds count·S to each point.
    void move(std::vector<G1> &points, size_t count) {
        reach(count);
        for (G1 &point : points)
            adder_.add_public(point, point, multiples_[count - 1]);
        adder_.flush();
    }

    // Gives 2·half + 1 fingerprints for each centre, which last until the next call.
    const std::vector<uint64_t> &around(const std::vector<G1> &centres, size_t half) {
        reach(half);
        inverses_.resize(centres.size() * half);
        for (size_t c = 0; c < centres.size(); c++)
            for (size_t k = 0; k < half; k++) {
                Fp &run = inverses_[c * half + k];
                run = one<Fp>();
                if (is_ordinary(centres[c], multiples_[k]))
                    sub(run, multiples_[k].x, centres[c].x);
            }
        scratch_.resize(inverses_.size());
        invert_all(inverses_.data(), inverses_.size(), scratch_.data());

        fingerprints_.resize(centres.size() * (2 * half + 1));
        for (size_t c = 0; c < centres.size(); c++) {
            uint64_t *middle = &fingerprints_[c * (2 * half + 1) + half];
            *middle = fingerprint(centres[c]);
            for (size_t k = 1; k <= half; k++)
                both_sides(middle[k], *(middle - k), centres[c], multiples_[k - 1],
                           inverses_[c * half + k - 1]);
        }
        return fingerprints_;
    }

  private:
    // If so, p is neither the identity nor ±q.
    static bool is_ordinary(const G1 &p, const G1 &q) {
        return fingerprint(p) != 0 && fingerprint(p) != fingerprint(q);
    }

    static void both_sides(uint64_t &of_sum, uint64_t &of_difference, const G1 &p, const G1 &q,
                           const Fp &inverse) {
        if (!is_ordinary(p, q)) {
            G1 minus_q = q, sides[2];
            negate(minus_q);
            Adder<G1> adder(2);
            adder.add_any(sides[0], p, q);
            adder.add_any(sides[1], p, minus_q);
            adder.flush();
            of_sum = fingerprint(sides[0]);
            of_difference = fingerprint(sides[1]);
            return;
        }
        Fp xs, rise, x;
        add(xs, p.x, q.x);
        auto third = [&] { // x = λ² - x_p - x_q
            mul(x, rise, inverse);
            sqr(x, x);
            sub(x, x, xs);
            return fingerprint(x);
        };
        sub(rise, q.y, p.y);
        of_sum = third();
        add(rise, q.y, p.y);
        of_difference = third();
    }

    void reach(size_t count) {
        while (multiples_.size() < count) {
            const size_t known = multiples_.size();
            multiples_.resize(smaller(2 * known, count));
            for (size_t i = known; i < multiples_.size(); i++)
                adder_.add_public(multiples_[i], multiples_[i - known], multiples_[known - 1]);
            adder_.flush();
        }
    }

    std::vector<G1> multiples_; // of S, from 1
    Adder<G1> adder_;
    std::vector<Fp> inverses_, scratch_;
    std::vector<uint64_t> fingerprints_;
};

} // namespace pfe::batch
