// Products whose reduction is put off, so that a sum of them pays for one. Constant time.
#pragma once

#include "field.hpp"

namespace pfe {

// A number of 2N words, modulo p·R, where R is Montgomery's radix. p must have two spare bits.
template <class F>
struct alignas(16) Unreduced {
    static constexpr int N = F::N;
    static_assert(F::modulus().w[N - 1] >> (WORD_BITS - 2) == 0);
    Word w[2 * N];

    // For numbers below 2p.
    static PFE_INLINE Unreduced inlined_product(const F &a, const F &b) {
        Unreduced out;
        Accumulator<N> total;
        PFE_UNROLL
        for (int i = 0; i < N; i++) {
            total.add(a.w, b.w[i]);
            out.w[i] = total.shift();
        }
        total.finish(out.w + N);
        return out;
    }

    static PFE_OUTLINED Unreduced product(F a, F b) { return inlined_product(a, b); }

    // (a + b)·(c + d), exactly.
    static PFE_INLINE Unreduced product_of_sums(const F &a, const F &b, const F &c, const F &d) {
        F left, right;
        add_words<N>(left.w, a.w, b.w);
        add_words<N>(right.w, c.w, d.w);
        return inlined_product(left, right);
    }

    // The exact difference, for a part that is known to be no larger.
    PFE_INLINE Unreduced without(const Unreduced &part) const {
        Unreduced out;
        subtract_words<2 * N>(out.w, w, part.w);
        return out;
    }

    PFE_INLINE Unreduced operator-(const Unreduced &other) const {
        Unreduced out;
        F::repay(out.w + N, subtract_words<2 * N>(out.w, w, other.w));
        return out;
    }

    PFE_INLINE Unreduced operator+(const Unreduced &other) const {
        Unreduced out;
        add_words<2 * N>(out.w, w, other.w);
        F::reduce_once(out.w + N);
        return out;
    }

    // The low half reduces to at most p, and the high half is below p.
    static PFE_OUTLINED F reduction(Unreduced a) {
        Accumulator<N> total(a.w);
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            F::reduce_word(total);
        F out;
        total.finish(out.w);
        add_words<N>(out.w, out.w, a.w + N);
        F::reduce_once(out.w);
        return out;
    }
};

// reduce(wide(a, b) + wide(c, d)) is a·b + c·d. A CPU's words reduce each product at once.
template <class C>
PFE_INLINE auto wide(const Fp<C> &a, const Fp<C> &b) {
    if constexpr (NARROW)
        return Unreduced<Fp<C>>::product(a, b);
    else
        return a * b;
}

template <class F>
PFE_INLINE F reduce(const Unreduced<F> &a) {
    return Unreduced<F>::reduction(a);
}

template <class F>
PFE_INLINE F reduce(const F &already) {
    return already;
}

} // namespace pfe
