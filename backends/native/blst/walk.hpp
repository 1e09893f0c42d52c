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
 */
#pragma once

#include "elements.hpp"

namespace pfe {

inline uint64_t fingerprint(const GT &a) { return a.fp6[0].fp2[0].fp[0].l[0]; }

// For a public exponent.
inline GT power(const GT &base, int64_t exponent) {
    if (exponent == 0)
        return one<GT>();
    GT out = base;
    for (unsigned bit = bit_length(magnitude(exponent)) - 1; bit-- > 0;) {
        blst_fp12_cyclotomic_sqr(&out, &out);
        if (magnitude(exponent) >> bit & 1)
            mul(out, out, base);
    }
    if (exponent < 0)
        negate(out);
    return out;
}

class Walk {
  public:
    Walk(const GT &start, const GT &step) : current_(start), step_(step) {
        const Fp2(&half)[3] = step.fp6[0].fp2;
        const Fp2 a = half[0] + half[0], b = half[1] + half[1], c = half[2] + half[2];
        const Fp2 xi_bc = times_xi(b * c); // s = a + b·v + c·v²
        const Fp2 e1 = triple(a), e2 = triple(a * a - xi_bc);
        const Fp2 e3 = a * (a * a - triple(xi_bc)) + times_xi(b * b * b + times_xi(c * c * c));
        outer_ = e1;
        inner_ = Fp2{} - e2 - triple(one<Fp2>());
        centre_ = e1 + e1 + e3;
    }

    uint64_t next() {
        Fp2 &t = history_[taken_ % 8];
        if (taken_ < 6) {
            if (taken_ > 0)
                mul(current_, current_, step_);
            t = current_.fp6[0].fp2[0];
        } else {
            WideFp2 sum;
            mul(sum, centre_, back(3));
            add(t, back(2), back(4));
            add_product(sum, inner_, t);
            add(t, back(1), back(5));
            add_product(sum, outer_, t);
            reduce(t, sum);
            sub(t, t, back(6));
        }
        taken_++;
        return t.fp[0].l[0];
    }

  private:
    const Fp2 &back(size_t steps) const { return history_[(taken_ - steps) % 8]; }

    GT current_, step_;
    Fp2 outer_, inner_, centre_, history_[8];
    size_t taken_ = 0;
};

} // namespace pfe
