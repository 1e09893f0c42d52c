// Sums of products of scalars, reduced once at the end. Constant time.
#pragma once

#include "batch/host.hpp"

// From blst's src/vect.h and src/consts.h.
extern "C" {
extern const limb_t BLS12_381_r[4], BLS12_381_rRR[4];
void redc_mont_256(void *out, const void *wide, const limb_t *q, limb_t n0);
void mul_mont_sparse_256(void *out, const void *a, const void *b, const limb_t *q, limb_t n0);
}

namespace pfe::batch {

constexpr limb_t Q_N0 = 0xfffffffeffffffff; // -1/q mod 2^64

// Multiplies the limbs of a by 2^256, which takes a plain number to Montgomery form.
inline Scalar times_radix(Scalar a) {
    mul_mont_sparse_256(&a, &a, BLS12_381_rRR, BLS12_381_r, Q_N0);
    return a;
}

// value/2^256 mod q, for a value below 2^384.
inline Scalar reduce_384(const limb_t (&value)[6]) {
    const limb_t wide[8] = {value[0], value[1], value[2], value[3], value[4], value[5], 0, 0};
    Scalar out;
    redc_mont_256(&out, wide, BLS12_381_r, Q_N0);
    return out;
}

inline Scalar from_integer(int64_t value) {
    const uint64_t negative = uint64_t(value) >> 63;
    Scalar out = times_radix({{(uint64_t(value) ^ spread(negative)) + negative, 0, 0, 0}});
    blst_fr_cneg(&out, &out, negative);
    return out;
}

// Holds up to 2^32 products. Each column collects 64-bit halves in 128 bits, so that no carry
// moves until total().
class ProductSum {
    using Column = unsigned __int128;

  public:
    void add(const Scalar &a, const Scalar &b) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
#pragma GCC unroll 4
            for (int j = 0; j < 4; j++) {
                const Column product = Column(a.l[i]) * b.l[j];
                columns_[i + j] += uint64_t(product);
                columns_[i + j + 1] += uint64_t(product >> 64);
            }
    }

    // With the sum written as low + 2^256·high, its reduction is low/2^256 + high.
    Scalar total() const {
        limb_t low[6] = {}, high[6] = {};
        Column carry = 0;
        for (int i = 0; i < 8; i++) {
            carry += columns_[i];
            (i < 4 ? low[i] : high[i - 4]) = uint64_t(carry);
            carry >>= 64;
        }
        high[4] = uint64_t(carry);
        Scalar out = reduce_384(low), upper = times_radix(reduce_384(high));
        blst_fr_add(&out, &out, &upper);
        return out;
    }

  private:
    Column columns_[8] = {};
};

template <class A, class B>
Scalar dot(const A &a, const B &b, size_t begin, size_t end) {
    ProductSum sum;
    for (size_t i = begin; i < end; i++)
        sum.add(a[i], b[i]);
    return sum.total();
}

} // namespace pfe::batch
