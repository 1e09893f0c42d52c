// Prime fields in Montgomery form, in constant time.
#pragma once

#include "curves.hpp"
#include "words.hpp"

namespace pfe {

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

    PFE_INLINE Plain plain() const {
        const Field reduced = *this * raw({{1}});
        Plain out;
        for (int i = 0; i < N; i++)
            out.w[i] = reduced.w[i];
        return out;
    }

    // Adds the modulus back if the subtraction before it borrowed.
    PFE_INLINE Field repaid(unsigned char borrow) const {
        constexpr Plain p = modulus();
        const Word mask = spread(borrow);
        Word masked[N];
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            masked[i] = p.w[i] & mask;
        Field out;
        unsigned char carry = 0;
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            out.w[i] = add_with_carry(w[i], masked[i], carry);
        return out;
    }

    PFE_INLINE Field operator-(const Field &other) const {
        Field out;
        unsigned char borrow = 0;
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            out.w[i] = subtract_with_borrow(w[i], other.w[i], borrow);
        return out.repaid(borrow);
    }

    PFE_INLINE Field operator-() const { return Field{} - *this; }

    PFE_INLINE Field operator+(const Field &other) const {
        constexpr Field p = raw(modulus());
        Field sum;
        unsigned char carry = 0;
        PFE_UNROLL
        for (int i = 0; i < N; i++)
            sum.w[i] = add_with_carry(w[i], other.w[i], carry);
        return sum - p;
    }

    // Multiplication and reduction interleaved (Koç, Acar and Kaliski, 1996). The spare bit keeps
    // the running total within N words.
    static PFE_OUTLINED Field product(const Field &a, const Field &b) {
        constexpr Field p = raw(modulus());
        constexpr Word factor = minus_inverse(p.w[0]);
        Field t{};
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
        return t - p;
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

    // By Fermat's little theorem, so zero gives zero.
    PFE_SHARED Field inverse() const {
        constexpr Plain exponent = modulus() - Plain{{2}};
        return power(exponent);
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
