// Prime fields in Montgomery form, in constant time.
#pragma once

#include "carries.hpp"
#include "curves.hpp"
#include "inverse.hpp"

#include <type_traits>

namespace pfe {

// An operand of an outlined function. A GPU passes a value in registers, and a reference through
// local memory.
template <class T>
using Operand = std::conditional_t<NARROW, const T, const T &>;

// The field of a curve's coordinates, or of its scalars. The modulus has a spare top bit.
template <class C, bool OfScalars>
struct alignas(16) Field {
    using Curve = C;
    static constexpr int BYTES = OfScalars ? 32 : C::FIELD_BYTES, N = BYTES / sizeof(Word);
    using Plain = Number<N>;

    Word w[N];

    static PFE_SHARED constexpr Plain modulus() {
        return Plain::from_hex(OfScalars ? C::ORDER : C::P);
    }

    // The element whose words are these.
    static PFE_SHARED constexpr Field raw(const Plain &number) {
        Field out{};
        for (int i = 0; i < N; i++)
            out.w[i] = number.w[i];
        return out;
    }

    // hex·2^power. Assign it to a constexpr variable, or it is worked out at run time.
    static PFE_SHARED constexpr Field constant(const char *hex, int power = 0) {
        return raw(Plain::from_hex(hex).shifted(8 * BYTES + power, modulus()));
    }

    static PFE_INLINE Field one() {
        constexpr Field value = constant("1");
        return value;
    }

    // For a number below the modulus.
    static PFE_INLINE Field from_plain(const Plain &number) {
        constexpr Field radix = constant("1", 8 * BYTES);
        return raw(number) * radix;
    }

    PFE_INLINE Plain words() const {
        Plain out;
        for (int i = 0; i < N; i++)
            out.w[i] = w[i];
        return out;
    }

    PFE_INLINE Plain plain() const { return (*this * raw({{1}})).words(); }

    // Adds the modulus where the mask is set, after a difference that went below zero.
    static PFE_INLINE void repay(Word *words, Word mask) {
        constexpr Plain p = modulus();
        Word masked[N];
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            masked[i] = p.w[i] & mask;
        add_words<N>(words, words, masked);
    }

    // Brings a number below twice the modulus into the field.
    static PFE_INLINE void reduce_once(Word *words) {
        constexpr Plain p = modulus();
        if constexpr (NARROW) { // a GPU selects in one instruction
            Word less[N];
            const Word keep = subtract_words<N>(less, words, p.w);
            PFE_UNROLL
            for (int i = 0; i < N; i++)
                words[i] = keep ? words[i] : less[i];
        } else {
            repay(words, subtract_words<N>(words, words, p.w));
        }
    }

    PFE_INLINE Field operator-(const Field &other) const {
        Field out;
        repay(out.w, subtract_words<N>(out.w, w, other.w));
        return out;
    }

    PFE_INLINE Field operator-() const { return Field{} - *this; }

    PFE_INLINE Field operator+(const Field &other) const {
        Field sum;
        add_words<N>(sum.w, w, other.w);
        reduce_once(sum.w);
        return sum;
    }

    // Adds the multiple of the modulus that clears the lowest word, and drops that word.
    static PFE_INLINE void reduce_word(Accumulator<N> &total) {
        constexpr Plain p = modulus();
        constexpr Word factor = minus_inverse(p.w[0]);
        total.add(p.w, total.lowest() * factor);
        total.shift();
    }

    // Multiplication and reduction interleaved (Koç, Acar and Kaliski, 1996). The spare bit keeps
    // the running total within N words.
    static PFE_OUTLINED Field product(Operand<Field> a, Operand<Field> b) {
        Field t{};
        if constexpr (NARROW) {
            Accumulator<N> total;
            PFE_UNROLL
            for (int i = 0; i < N; i++) {
                total.add(a.w, b.w[i]);
                reduce_word(total);
            }
            total.finish(t.w);
        } else {
            constexpr Plain p = modulus();
            constexpr Word factor = minus_inverse(p.w[0]);
            PFE_UNROLL
            for (int i = 0; i < N; i++) {
                Word high = 0, carry = 0;
                const Word low = multiply_add(a.w[0], b.w[i], t.w[0], high), m = low * factor;
                multiply_add(m, p.w[0], low, carry);
                PFE_UNROLL
                for (int j = 1; j < N; j++)
                    t.w[j - 1] =
                        multiply_add(m, p.w[j], multiply_add(a.w[j], b.w[i], t.w[j], high), carry);
                t.w[N - 1] = high + carry;
            }
        }
        reduce_once(t.w);
        return t;
    }

    PFE_INLINE Field operator*(const Field &other) const { return product(*this, other); }
    PFE_INLINE Field squared() const { return product(*this, *this); }

    // For a public exponent.
    PFE_OUTLINED Field power(const Plain &exponent) const {
        Field powers[16], out = powers[0] = one();
        PFE_ROLLED
        for (int i = 1; i < 16; i++)
            powers[i] = powers[i - 1] * *this;
        PFE_ROLLED
        for (int start = 8 * BYTES - 4; start >= 0; start -= 4)
            out = out.squared().squared().squared().squared() * powers[exponent.bits(start, 4)];
        return out;
    }

    // Zero gives zero.
    PFE_OUTLINED Field inverse() const {
        constexpr Plain radix_squared = Plain{{1}}.shifted(16 * BYTES, modulus());
        return raw(divide<Field>(radix_squared, words()));
    }

    // -1/odd modulo the word, by Newton's method.
    static PFE_SHARED constexpr Word minus_inverse(Word odd) {
        Word inverse = 1;
        for (int i = 0; i < 6; i++)
            inverse *= 2 - odd * inverse;
        return 0 - inverse;
    }
};

template <class C>
using Fp = Field<C, false>;
template <class C>
using Scalar = Field<C, true>;

// K·a, by doubling and adding.
template <int K, class F>
PFE_INLINE F times(const F &a) {
    if constexpr (K == 1) {
        return a;
    } else {
        const F half = times<K / 2>(a);
        return K % 2 ? half + half + a : half + half;
    }
}

} // namespace pfe
