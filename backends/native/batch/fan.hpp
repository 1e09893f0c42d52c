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
        fingerprints_.resize(centres.size() * (2 * half + 1));
        for (size_t c = 0; c < centres.size(); c++) {
            uint64_t *middle = &fingerprints_[c * (2 * half + 1) + half];
            *middle = fingerprint(centres[c]);
            for (size_t k = 1; k <= half; k++) {
                const Sides pair{&centres[c], &multiples_[k - 1], middle + k, middle - k};
                if (is_ordinary(centres[c], multiples_[k - 1]))
                    pairs_.push_back(pair);
                else
                    add_any(pair);
                if (pairs_.size() == MOST_PAIRS)
                    flush();
            }
        }
        flush();
        return fingerprints_;
    }

  private:
    using Sides = lanes::Sides;
    static constexpr size_t MOST_PAIRS = 2 * BATCH; // so that their state stays in cache
    static constexpr size_t LEAST_IN_LANES = 12;

    static const G1 &at(const void *point) { return *static_cast<const G1 *>(point); }

    // If so, p is neither the identity nor ±q.
    static bool is_ordinary(const G1 &p, const G1 &q) {
        return fingerprint(p) != 0 && fingerprint(p) != fingerprint(q);
    }

    static void add_any(const Sides &pair) {
        G1 minus_q = at(pair.q), sides[2];
        negate(minus_q);
        Adder<G1> adder(2);
        adder.add_any(sides[0], at(pair.p), at(pair.q));
        adder.add_any(sides[1], at(pair.p), minus_q);
        adder.flush();
        *pair.of_sum = fingerprint(sides[0]);
        *pair.of_difference = fingerprint(sides[1]);
    }

    void flush() {
        if (lanes::chosen && !lanes::host_points_faster && pairs_.size() >= LEAST_IN_LANES)
            lanes::chosen->both_sides(pairs_.data(), pairs_.size());
        else
            both_sides_on_host();
        pairs_.clear();
    }

    void both_sides_on_host() {
        inverses_.resize(pairs_.size());
        scratch_.resize(pairs_.size());
        for (size_t i = 0; i < pairs_.size(); i++)
            sub(inverses_[i], at(pairs_[i].q).x, at(pairs_[i].p).x);
        invert_all(inverses_.data(), inverses_.size(), scratch_.data());
        for (size_t i = 0; i < pairs_.size(); i++) {
            const G1 &p = at(pairs_[i].p), &q = at(pairs_[i].q);
            Fp xs, rise, x;
            add(xs, p.x, q.x);
            auto third = [&] { // x = λ² - x_p - x_q
                mul(x, rise, inverses_[i]);
                sqr(x, x);
                sub(x, x, xs);
                return fingerprint(x);
            };
            sub(rise, q.y, p.y);
            *pairs_[i].of_sum = third();
            add(rise, q.y, p.y);
            *pairs_[i].of_difference = third();
        }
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
    std::vector<Sides> pairs_; // that wait to share an inversion
    std::vector<Fp> inverses_, scratch_;
    std::vector<uint64_t> fingerprints_;
};

} // namespace pfe::batch
