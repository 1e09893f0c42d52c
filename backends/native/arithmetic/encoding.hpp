// Encodings of one element, as docs/file-format.md gives them.
#pragma once

#include "groups.hpp"

namespace pfe {

// A compressed point is its x alone.
template <class T>
constexpr size_t ENCODED_SIZE = is_point<T> ? sizeof(T) / 2 : sizeof(T);

template <class C, bool S>
PFE_OUTLINED void write(uint8_t *out, const Field<C, S> &a) {
    const auto plain = a.plain();
    for (int i = 0; i < Field<C, S>::BYTES; i++)
        out[Field<C, S>::BYTES - 1 - i] = uint8_t(plain.bits(8 * i, 8));
}

// False unless the number, without the flags in its first byte, is below the modulus.
template <class C, bool S>
PFE_OUTLINED bool read(Field<C, S> &out, const uint8_t *bytes, uint8_t flags = 0) {
    using F = Field<C, S>;
    constexpr typename F::Plain modulus = F::modulus();
    typename F::Plain plain{};
    for (int i = 0; i < F::BYTES; i++) {
        const uint8_t byte = bytes[F::BYTES - 1 - i] & (i + 1 == F::BYTES ? ~flags : 0xff);
        plain.w[i / sizeof(Word)] |= Word(byte) << i % sizeof(Word) * 8;
    }
    out = F::from_plain(plain);
    return plain < modulus;
}

template <class C>
PFE_SHARED void write(uint8_t *out, const Fp2<C> &a) {
    write(out, a.c1);
    write(out + C::FIELD_BYTES, a.c0);
}

template <class C>
PFE_SHARED bool read(Fp2<C> &out, const uint8_t *bytes, uint8_t flags) {
    return read(out.c1, bytes, flags) && read(out.c0, bytes + C::FIELD_BYTES);
}

template <class C>
PFE_SHARED bool is_larger(const Fp<C> &y) {
    constexpr auto half = Fp<C>::modulus().halved();
    return half < y.plain();
}

template <class C>
PFE_SHARED bool is_larger(const Fp2<C> &y) {
    return is_larger(when_equal(y.c1, Fp<C>{}) ? y.c0 : y.c1);
}

// As p = 3 mod 4, a^((p + 1)/4) is a root of a or else of -a.
template <class C>
PFE_OUTLINED bool square_root(Fp<C> &root, const Fp<C> &a) {
    constexpr auto exponent = Fp<C>::modulus().halved().halved();
    root = a.power(exponent) * a;
    return when_equal(root.squared(), a);
}

template <class C>
PFE_INLINE Fp<C> half() {
    constexpr Fp<C> value =
        Fp<C>::raw(typename Fp<C>::Plain{{1}}.shifted(8 * C::FIELD_BYTES - 1, Fp<C>::modulus()));
    return value;
}

// (x + y·u)² = a has x² = (a₀ ± √norm)/2, and y = a₁/2x.
template <class C>
PFE_OUTLINED bool square_root(Fp2<C> &root, const Fp2<C> &a) {
    Fp<C> length, x;
    if (when_equal(a.c1, Fp<C>{})) {
        root = square_root(x, a.c0) ? Fp2<C>{x, {}} : Fp2<C>{{}, x};
        return true;
    }
    if (!square_root(length, a.norm()))
        return false;
    if (!square_root(x, (a.c0 + length) * half<C>()))
        square_root(x, (a.c0 - length) * half<C>());
    root = {x, a.c1 * (x + x).inverse()};
    return when_equal(root.squared(), a);
}

template <class F>
PFE_SHARED bool cancel(const Projective<F> &a, const Projective<F> &b) {
    return when_equal((a + b).z, F{});
}

// The tests of Scott, "A note on group membership tests for G1, G2 and GT", 2021.
template <class C>
PFE_SHARED bool in_subgroup(const G1<C> &p) {
    if constexpr (C::IS_BN) {
        return true;
    } else {
        constexpr Fp<C> beta = Fp<C>::constant(C::BETA);
        const auto z_p = public_multiple<G1<C>>(Law<G1<C>>::start(p), C::Z);
        return cancel(public_multiple<G1<C>>(z_p, C::Z), Law<G1<C>>::start({beta * p.x, p.y}));
    }
}

// On G2 alone, the Frobenius map multiplies by the trace less one: by z, or for BN curves by 6z².
template <class C>
PFE_SHARED bool in_subgroup(const G2<C> &q) {
    auto multiple = public_multiple<G2<C>>(Law<G2<C>>::start(q), C::Z);
    if constexpr (C::IS_BN) {
        multiple = public_multiple<G2<C>>(public_multiple<G2<C>>(multiple, C::Z), 6);
        multiple.y = -multiple.y;
    }
    return cancel(multiple, frobenius_on_twist(q));
}

template <class C>
PFE_SHARED bool in_subgroup(const GT<C> &a) {
    constexpr auto order = Scalar<C>::modulus();
    GT<C> power = GT<C>::one();
    PFE_ROLLED
    for (int bit = 254; bit >= 0; bit--) {
        power =
            power.squared(); // not the cyclotomic square, which would assume what is in question
        if (order.bits(bit, 1))
            power = power * a;
    }
    return when_identity(power);
}

template <class T>
PFE_SHARED void encode(uint8_t *out, const T &element) {
    using C = typename T::Curve;
    if constexpr (is_scalar<T>) {
        write(out, element);
    } else if constexpr (is_point<T>) {
        write(out, element.x);
        out[0] |= when_identity(element) ? C::AT_INFINITY
                  : is_larger(element.y) ? C::LARGER_Y
                                         : C::SMALLER_Y;
    } else {
        for (int k = 0; k < 12; k++)
            write(out + k * C::FIELD_BYTES, reinterpret_cast<const Fp<C> *>(&element)[k]);
    }
}

// It may give an element outside the subgroup.
template <class T>
PFE_SHARED pfe_status decode_unchecked(T &element, const uint8_t *in) {
    using C = typename T::Curve;
    if constexpr (is_scalar<T>) {
        return read(element, in) ? PFE_OK : PFE_BAD_ENCODING;
    } else if constexpr (is_point<T>) {
        using F = typename T::Coordinate;
        const uint8_t flags = in[0] & (C::SMALLER_Y | C::LARGER_Y | C::AT_INFINITY);
        element.y = F{};
        if (!read(element.x, in, flags))
            return PFE_BAD_ENCODING;
        if (flags != C::SMALLER_Y && flags != C::LARGER_Y)
            return flags == C::AT_INFINITY && when_identity(element) ? PFE_OK : PFE_BAD_ENCODING;
        if (!square_root(element.y, element.x.squared() * element.x + times_b(F::one())))
            return PFE_OFF_CURVE;
        if (is_larger(element.y) != (flags == C::LARGER_Y))
            element.y = -element.y;
        return PFE_OK;
    } else {
        for (int k = 0; k < 12; k++)
            if (!read(reinterpret_cast<Fp<C> *>(&element)[k], in + k * C::FIELD_BYTES))
                return PFE_BAD_ENCODING;
        return PFE_OK;
    }
}

template <class T>
PFE_SHARED pfe_status decode(T &element, const uint8_t *in) {
    const pfe_status status = decode_unchecked(element, in);
    if constexpr (!is_scalar<T>)
        if (status == PFE_OK && !in_subgroup(element))
            return PFE_OFF_SUBGROUP;
    return status;
}

} // namespace pfe
