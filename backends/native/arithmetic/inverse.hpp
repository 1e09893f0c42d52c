// Modular inverses by division steps, in constant time (Bernstein and Yang, "Fast constant-time gcd
// computation and modular inversion", 2019). They cost about a tenth of a Fermat inversion.
#pragma once

#include "words.hpp"

namespace pfe {

constexpr int LIMB_BITS = 30;
constexpr int32_t LIMB_MASK = (1 << LIMB_BITS) - 1;

// A signed number, with room for ±2^(N·WORD_BITS + 1). Only its last limb has a sign.
template <int N>
struct Limbs {
    static constexpr int COUNT = (N * WORD_BITS + 1) / LIMB_BITS + 1;
    int32_t at[COUNT];

    static PFE_INLINE constexpr Limbs of(const Number<N> &number) {
        Limbs out{};
        PFE_UNROLL
        for (int i = 0; i < COUNT; i++)
            out.at[i] = int32_t(number.bits(LIMB_BITS * i, LIMB_BITS));
        return out;
    }

    // For one that is not negative, and fits.
    PFE_INLINE Number<N> number() const {
        Number<N> out{};
        PFE_UNROLL
        for (int i = 0; i < COUNT; i++) {
            const int word = LIMB_BITS * i / WORD_BITS;
            const DoubleWord two = DoubleWord(uint32_t(at[i])) << LIMB_BITS * i % WORD_BITS;
            if (word < N)
                out.w[word] |= Word(two);
            if (word + 1 < N)
                out.w[word + 1] |= Word(two >> WORD_BITS);
        }
        return out;
    }

    PFE_INLINE int32_t when_negative() const {
        return int32_t(spread(uint32_t(at[COUNT - 1]) >> 31));
    }

    // Negates this where `negate` is all ones, and then adds `other` where `add` is.
    PFE_INLINE void adjust(int32_t negate, int32_t add, const Limbs &other) {
        int32_t carry = 0;
        PFE_UNROLL
        for (int i = 0; i < COUNT; i++, carry >>= LIMB_BITS) {
            carry += ((at[i] ^ negate) - negate) + (other.at[i] & add);
            at[i] = i + 1 < COUNT ? carry & LIMB_MASK : carry;
        }
    }
};

// What LIMB_BITS steps do: (f, g) becomes (u·f + v·g, q·f + r·g)/2^LIMB_BITS. The magnitudes in
// each row add up to at most 2^LIMB_BITS.
struct Transition {
    int32_t u, v, q, r;

    // The steps depend only on δ, and on the lowest limbs of f and g.
    static PFE_INLINE Transition of(int32_t &delta, uint32_t f, uint32_t g) {
        uint32_t u = 1, v = 0, q = 0, r = 1;
#ifdef __CUDA_ARCH__
        _Pragma("unroll 6")
#endif
            for (int step = 0; step < LIMB_BITS; step++) {
            // If δ > 0 and g is odd, (δ, f, g) ← (1 - δ, g, (g - f)/2).
            // Otherwise (δ, f, g) ← (1 + δ, f, (g + (g mod 2)·f)/2).
            const uint32_t odd = uint32_t(spread(g & 1)), swap = odd & uint32_t(-delta >> 31);
            delta = int32_t((uint32_t(delta) ^ swap) - swap) + 1;
            g += ((f & odd) ^ swap) - swap;
            q += ((u & odd) ^ swap) - swap;
            r += ((v & odd) ^ swap) - swap;
            f += g & swap;
            u = 2 * (u + (q & swap));
            v = 2 * (v + (r & swap));
            g >>= 1;
        }
        return {int32_t(u), int32_t(v), int32_t(q), int32_t(r)};
    }

    // Applies it to (a + …, b + …), with so many times `modulus` added before the exact division.
    template <int N>
    PFE_INLINE void apply(Limbs<N> &a, Limbs<N> &b, const Limbs<N> &modulus, int32_t to_a,
                          int32_t to_b) const {
        constexpr int COUNT = Limbs<N>::COUNT;
        int64_t top = 0, bottom = 0;
        PFE_UNROLL
        for (int i = 0; i < COUNT; i++, top >>= LIMB_BITS, bottom >>= LIMB_BITS) {
            top += int64_t(u) * a.at[i] + int64_t(v) * b.at[i] + int64_t(to_a) * modulus.at[i];
            bottom += int64_t(q) * a.at[i] + int64_t(r) * b.at[i] + int64_t(to_b) * modulus.at[i];
            if (i > 0) {
                a.at[i - 1] = int32_t(top & LIMB_MASK);
                b.at[i - 1] = int32_t(bottom & LIMB_MASK);
            }
        }
        a.at[COUNT - 1] = int32_t(top);
        b.at[COUNT - 1] = int32_t(bottom);
    }
};

// above/below modulo F's modulus p, for numbers less than p. Zero below gives zero.
template <class F, int N>
PFE_INLINE Number<N> divide(const Number<N> &above, const Number<N> &below) {
    // Theorem 11.2 of the paper: after so many steps g is 0, and f is ± the common divisor.
    constexpr int STEPS = (49 * N * WORD_BITS + 57) / 17;
    constexpr Limbs<N> p = Limbs<N>::of(F::modulus());
    constexpr uint32_t p_inverse = 0 - uint32_t(F::minus_inverse(F::modulus().w[0]));

    // Throughout, d·below = f·above and e·below = g·above modulo p, with -2p < d, e < p.
    Limbs<N> f = p, g = Limbs<N>::of(below), d{}, e = Limbs<N>::of(above);
    int32_t delta = 1;
    PFE_ROLLED
    for (int done = 0; done < STEPS; done += LIMB_BITS) {
        const Transition t = Transition::of(delta, f.at[0], g.at[0]);
        t.apply(f, g, p, 0, 0);
        // First p is added to whichever of d and e is negative, which puts a row's sum within
        // ±2^LIMB_BITS·p. Then fewer than 2^LIMB_BITS times p are taken off, to make it divisible.
        const int32_t lift_d = d.when_negative(), lift_e = e.when_negative();
        auto multiple = [&](int32_t x, int32_t y) {
            const int32_t lifted = (x & lift_d) + (y & lift_e);
            const uint32_t lowest = uint32_t(x) * d.at[0] + uint32_t(y) * e.at[0];
            return lifted - int32_t((lowest * p_inverse + lifted) & LIMB_MASK);
        };
        t.apply(d, e, p, multiple(t.u, t.v), multiple(t.q, t.r));
    }
    d.adjust(0, d.when_negative(), p);
    d.adjust(f.when_negative(), 0, p);
    d.adjust(0, d.when_negative(), p);
    return d.number();
}

} // namespace pfe
