// Final exponentiations, one to each lane, by the chain of arithmetic/pairing.hpp.
#pragma once

#include "arithmetic/pairing.hpp"
#include "tower.hpp"

namespace pfe::lanes {

template <class F>
struct Running {
    using C = typename F::Curve;
    const std::unique_ptr<Fp12<F>> memory{new Fp12<F>}; // musl's threads have only 128 KiB of stack
    Fp12<F> &value = *memory;

    void set(const Running &other) { value = other.value; }
    void times(const Running &other) { multiply(value, value, other.value); }

    [[gnu::noinline]] void conjugate() {
        for (int k = 1; k < 6; k += 2)
            value.c[k] = -value.c[k];
    }

    // In the cyclotomic subgroup, where an inverse costs nothing. The digits of the non-adjacent
    // form of k are the bits of 3k less those of k, from bit 1 up.
    [[gnu::noinline]] void raise(uint64_t k) {
        const bool sparse = __builtin_popcountll(k) < 8;
        const unsigned __int128 minus = sparse ? 0 : k, plus = minus + 2 * (unsigned __int128)k;
        int bit = 65;
        while (!(plus >> bit))
            bit--;
        Running base, inverse;
        base.set(*this), inverse.set(*this), inverse.conjugate();
        while (--bit > 0) {
            cyclotomic_square(value);
            if ((plus ^ minus) >> bit & 1)
                times(plus >> bit & 1 ? base : inverse);
        }
    }

    [[gnu::noinline]] void frobenius() {
        constexpr auto stored = pfe::Fp2<C>::constant(C::FROBENIUS[0], C::FROBENIUS[1]);
        const Fp2<F> step = constant<F>(stored);
        Fp2<F> factor = one<Fp2<F>>();
        for (Fp2<F> &coefficient : value.c) {
            coefficient = lanes::conjugate(coefficient) * factor;
            factor = factor * step;
        }
    }

    [[gnu::noinline]] void invert() {
        GT<C> stored[F::Lane::COUNT];
        const Places<F> at = places<F>(0, F::Lane::COUNT, [&](size_t i) { return stored + i; });
        value.store(at);
        for (GT<C> &element : stored)
            host::invert_in_fp12(&element);
        value.load(at);
    }
};

template <class F>
void final_exponentiations(void *values, size_t count) {
    constexpr size_t SIZE = sizeof(GT<typename F::Curve>);
    for (size_t first = 0; first < count; first += F::Lane::COUNT) {
        const Places<F> at = places<F>(
            first, count, [&](size_t i) { return static_cast<char *>(values) + i * SIZE; });
        Running<F> f;
        f.value.load(at);
        exponentiate<typename F::Curve>(f);
        f.value.store(at);
    }
}

} // namespace pfe::lanes
