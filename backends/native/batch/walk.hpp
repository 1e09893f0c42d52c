/* Fingerprints of a·g⁰, a·g¹, a·g², ... in GT, at three Fp2 products each.
 *
 * An element and its inverse differ only in the sign of their second Fp6 half, so a fingerprint
 * taken from the first half V serves both. As g + 1/g = s = 2·V(g) lies in Fp6,
 *
 *     V(i + 1) + V(i - 1) = s·V(i).
 *
 * Only V's constant coefficient t is needed. s satisfies its characteristic polynomial over Fp2,
 * s³ = e₁·s² - e₂·s + e₃, and using the recurrence for each power of s leaves one in t alone:
 *
 *     t(i+3) + t(i-3) = e₁·(t(i+2) + t(i-2)) - (e₂ + 3)·(t(i+1) + t(i-1)) + (2e₁ + e₃)·t(i).
 *
 * With n lanes, each takes every nth term, which is a walk by gⁿ.
 */
#pragma once

#include "host.hpp"

namespace pfe::batch {

// For a public exponent.
inline GT power(const GT &base, int64_t exponent) {
    if (exponent == 0)
        return one<GT>();
    GT out = base;
    for (unsigned bit = bit_length(magnitude(exponent)) - 1; bit-- > 0;) {
        cyclotomic_square(out);
        if (magnitude(exponent) >> bit & 1)
            mul(out, out, base);
    }
    if (exponent < 0)
        negate(out);
    return out;
}

// The factors of t(i), t(i+1) + t(i-1) and t(i+2) + t(i-2).
struct Recurrence {
    Fp2 centre, inner, outer;

    explicit Recurrence(const GT &step) {
        const Fp2 *half = parts<Fp2>(step);
        const Fp2 a = half[0] + half[0], b = half[1] + half[1], c = half[2] + half[2];
        const Fp2 xi_bc = times_xi(b * c); // s = a + b·v + c·v²
        const Fp2 e1 = triple(a), e2 = triple(a * a - xi_bc);
        const Fp2 e3 = a * (a * a - triple(xi_bc)) + times_xi(b * b * b + times_xi(c * c * c));
        centre = e1 + e1 + e3;
        inner = Fp2{} - e2 - triple(one<Fp2>());
        outer = e1;
    }
};

class Walk {
  public:
    Walk(const GT &start, const GT &step) : current_(start), step_(step), factors_(step) {}

    uint64_t next() {
        const size_t i = taken_++;
        if (!lanes::chosen || lanes::host_tower_faster || i < ON_HOST)
            return fingerprint(term(i));
        if (i == ON_HOST)
            factors_ = Recurrence(power(step_, lanes::chosen->count));
        if (i == end_) {
            const size_t count = std::min(i, MOST_AHEAD);
            lanes::chosen->walk(ahead_, count, terms_ + ON_HOST - 6 * lanes::chosen->count,
                                &factors_);
            start_ = i, end_ = i + count;
        }
        return ahead_[i - start_];
    }

  private:
    // A short walk is not worth the lanes. After these terms, they make more and more at a time.
    static constexpr size_t ON_HOST = 12 * lanes::host::MOST_LANES, MOST_AHEAD = 4 * ON_HOST;

    const Fp2 &term(size_t i) {
        auto back = [&](size_t steps) -> Fp2 & { return terms_[(i - steps) % ON_HOST]; };
        Fp2 &t = back(0);
        if (i < 6) {
            if (i > 0)
                mul(current_, current_, step_);
            return t = *parts<Fp2>(current_);
        }
        WideFp2 sum;
        mul(sum, factors_.centre, back(3));
        add(t, back(2), back(4));
        add_product(sum, factors_.inner, t);
        add(t, back(1), back(5));
        add_product(sum, factors_.outer, t);
        reduce(t, sum);
        sub(t, t, back(6));
        return t;
    }

    GT current_, step_;
    Recurrence factors_;
    Fp2 terms_[ON_HOST];
    uint64_t ahead_[MOST_AHEAD];
    size_t taken_ = 0, start_ = 0, end_ = ON_HOST; // the last two: the terms that are in ahead_
};

} // namespace pfe::batch
