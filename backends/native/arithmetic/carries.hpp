// Carries: the one layer with assembly, and its plain twin.
#pragma once

#include "words.hpp"

#if defined(__x86_64__) && !defined(PFE_NARROW_WORDS)
#define PFE_X86_CARRIES
// This takes seconds less to compile, but in clang 14 it lacks the carries.
#if __has_include(<x86gprintrin.h>) && !defined(__clang__)
#include <x86gprintrin.h>
#else
#include <immintrin.h>
#endif
#endif

namespace pfe {

// The low word of a·b + c + carry. The high one goes to carry.
PFE_INLINE Word multiply_add(Word a, Word b, Word c, Word &carry) {
    const DoubleWord total = DoubleWord(a) * b + c + carry;
    carry = Word(total >> WORD_BITS);
    return Word(total);
}

/* Chain: a run of sums, or a run of differences, each of which passes its carry to the next.
 *
 * On a GPU the carry is PTX's one flag. So a chain must end before the next begins, and must not
 * span a call; `volatile` keeps its steps in order. Unroll its loop, so that `started_` folds away.
 */
#ifdef __CUDA_ARCH__
#define PFE_STEP(first, later, out, ...)                                                           \
    if (started_)                                                                                  \
        asm volatile(later : out : __VA_ARGS__);                                                   \
    else                                                                                           \
        asm volatile(first : out : __VA_ARGS__);                                                   \
    started_ = true

class Chain {
  public:
    PFE_INLINE Word add(Word a, Word b) {
        Word out;
        PFE_STEP("add.cc.u32 %0, %1, %2;", "addc.cc.u32 %0, %1, %2;", "=r"(out), "r"(a), "r"(b));
        return out;
    }

    PFE_INLINE Word subtract(Word a, Word b) {
        Word out;
        PFE_STEP("sub.cc.u32 %0, %1, %2;", "subc.cc.u32 %0, %1, %2;", "=r"(out), "r"(a), "r"(b));
        return out;
    }

    // ptxas makes one wide multiply-add of the two steps.
    PFE_INLINE void add_product(Word &low, Word &high, Word a, Word b) {
        Word out;
        PFE_STEP("mad.lo.cc.u32 %0, %1, %2, %3;", "madc.lo.cc.u32 %0, %1, %2, %3;", "=r"(out),
                 "r"(a), "r"(b), "r"(low));
        low = out;
        asm volatile("madc.hi.cc.u32 %0, %1, %2, %3;" : "=r"(out) : "r"(a), "r"(b), "r"(high));
        high = out;
    }

    PFE_INLINE Word when_borrowed() { return subtract(0, 0); }

  private:
    bool started_ = false;
};
#undef PFE_STEP
#else
class Chain {
  public:
    PFE_INLINE Word add(Word a, Word b) {
#ifdef PFE_X86_CARRIES // GCC 12 makes no chain of adc from the plain form
        carry_ = _addcarry_u64(carry_, a, b, &a);
        return a;
#else
        const DoubleWord total = DoubleWord(a) + b + carry_;
        carry_ = total >> WORD_BITS;
        return Word(total);
#endif
    }

    PFE_INLINE Word subtract(Word a, Word b) {
#ifdef PFE_X86_CARRIES
        carry_ = _subborrow_u64(carry_, a, b, &a);
        return a;
#else
        const DoubleWord total = DoubleWord(a) - b - carry_;
        carry_ = total >> WORD_BITS & 1;
        return Word(total);
#endif
    }

    // Adds a·b to two words.
    PFE_INLINE void add_product(Word &low, Word &high, Word a, Word b) {
        const DoubleWord product = DoubleWord(a) * b;
        low = add(low, Word(product));
        high = add(high, Word(product >> WORD_BITS));
    }

    // Ends a run of differences, with all ones if it went below zero.
    PFE_INLINE Word when_borrowed() { return spread(carry_); }

  private:
    unsigned char carry_ = 0;
};
#endif

// out = a + b, in N words.
template <int N>
PFE_INLINE void add_words(Word *out, const Word *a, const Word *b) {
    Chain chain;
    PFE_UNROLL
    for (int i = 0; i < N; i++)
        out[i] = chain.add(a[i], b[i]);
}

// out = a - b, in N words. Returns all ones if it went below zero.
template <int N>
PFE_INLINE Word subtract_words(Word *out, const Word *a, const Word *b) {
    Chain chain;
    PFE_UNROLL
    for (int i = 0; i < N; i++)
        out[i] = chain.subtract(a[i], b[i]);
    return chain.when_borrowed();
}

/* Accumulator: the running total of a long multiplication, which must stay within N + 1 words.
 *
 * The products of a number's even words do not overlap, nor do those of its odd words. So each kind
 * has a total of its own, and a row is two chains of wide multiply-adds with nothing between them.
 * The value is even + stray + odd·2^WORD_BITS.
 */
template <int N>
class Accumulator {
  public:
    PFE_INLINE Accumulator() {}
    PFE_INLINE explicit Accumulator(const Word *start) {
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            even_[i] = start[i];
    }

    PFE_INLINE Word lowest() const { return even_[0] + stray_; }

    // Adds factor·a.
    PFE_INLINE void add(const Word *a, Word factor) {
        Chain odd, even;
        if (shifted_)
            even_[0] = odd.add(even_[0], stray_);
        stray_ = 0, shifted_ = false;
        PFE_UNROLL
        for (int i = 0; i < N; i += 2)
            odd.add_product(odd_[i], odd_[i + 1], a[i + 1], factor);
        PFE_UNROLL
        for (int i = 0; i < N; i += 2)
            even.add_product(even_[i], even_[i + 1], a[i], factor);
        odd_[N - 1] = even.add(odd_[N - 1], 0);
    }

    // Takes the lowest word off, once after an `add`. Even and odd change places.
    PFE_INLINE Word shift() {
        const Word out = even_[0];
        stray_ = even_[1], shifted_ = true;
        PFE_UNROLL
        for (int i = 0; i < N; i++) {
            even_[i] = odd_[i];
            odd_[i] = i + 2 < N ? even_[i + 2] : 0;
        }
        return out;
    }

    // After a shift, the value has N words.
    PFE_INLINE void finish(Word *out) const {
        Chain chain;
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            out[i] = chain.add(even_[i], i ? odd_[i - 1] : stray_);
    }

  private:
    Word even_[N] = {}, odd_[N] = {}, stray_ = 0;
    bool shifted_ = false;
};

} // namespace pfe
