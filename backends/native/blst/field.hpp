// blst's fields under short, overloaded names. Outputs come first and may alias inputs.
// All of it takes constant time.
#pragma once

#include "arithmetic/curves.hpp"
#include "arithmetic/words.hpp"

#include <blst.h>
#include <cstring>

// From blst's src/vect.h, which cannot be included beside blst.h. Calling these directly saves a
// level of calls, and the unreduced ("wide") ones have no public form.
extern "C" {
extern const limb_t BLS12_381_P[6];
void add_mod_384(void *out, const void *a, const void *b, const limb_t *p);
void sub_mod_384(void *out, const void *a, const void *b, const limb_t *p);
void cneg_mod_384(void *out, const void *a, limb_t flag, const limb_t *p);
void div_by_2_mod_384(void *out, const void *a, const limb_t *p);
void mul_by_3_mod_384(void *out, const void *a, const limb_t *p);
void mul_mont_384(void *out, const void *a, const void *b, const limb_t *p, limb_t n0);
void sqr_mont_384(void *out, const void *a, const limb_t *p, limb_t n0);
void add_mod_384x(void *out, const void *a, const void *b, const limb_t *p);
void sub_mod_384x(void *out, const void *a, const void *b, const limb_t *p);
void mul_by_3_mod_384x(void *out, const void *a, const limb_t *p);
void mul_by_1_plus_i_mod_384x(void *out, const void *a, const limb_t *p);
void mul_mont_384x(void *out, const void *a, const void *b, const limb_t *p, limb_t n0);
void sqr_mont_384x(void *out, const void *a, const limb_t *p, limb_t n0);
void mul_384(void *out, const void *a, const void *b);
void mul_382x(void *out, const void *a, const void *b, const limb_t *p);
void add_mod_384x384(void *out, const void *a, const void *b, const limb_t *p);
void sub_mod_384x384(void *out, const void *a, const void *b, const limb_t *p);
void redc_mont_384(void *out, const void *a, const limb_t *p, limb_t n0);
}

namespace pfe::batch {

using Parameters = Bls12381;
using Fp = blst_fp;
using Fp2 = blst_fp2;   // u² = -1
using Fp6 = blst_fp6;   // v³ = ξ = 1 + u
using Fp12 = blst_fp12; // w² = v

// A product, or a sum of products, that still awaits its Montgomery reduction.
struct WideFp {
    limb_t l[12];
};
struct WideFp2 {
    WideFp fp[2];
};

constexpr limb_t P_N0 = 0x89f3fffcfffcfffd; // -1/p mod 2^64

template <class F>
const F &one() {
    return *reinterpret_cast<const F *>(blst_fp12_one()); // each field's 1 is a prefix of Fp12's
}

inline void add(Fp &out, const Fp &a, const Fp &b) { add_mod_384(&out, &a, &b, BLS12_381_P); }
inline void sub(Fp &out, const Fp &a, const Fp &b) { sub_mod_384(&out, &a, &b, BLS12_381_P); }
inline void triple(Fp &out, const Fp &a) { mul_by_3_mod_384(&out, &a, BLS12_381_P); }
inline void sqr(Fp &out, const Fp &a) { sqr_mont_384(&out, &a, BLS12_381_P, P_N0); }
inline void mul(Fp &out, const Fp &a, const Fp &b) {
    mul_mont_384(&out, &a, &b, BLS12_381_P, P_N0);
}
inline void invert(Fp &out, const Fp &a) { blst_fp_inverse(&out, &a); }
inline void halve(Fp &a) { div_by_2_mod_384(&a, &a, BLS12_381_P); }
inline void negate_if(limb_t bit, Fp &a) { cneg_mod_384(&a, &a, bit, BLS12_381_P); }

inline void add(Fp2 &out, const Fp2 &a, const Fp2 &b) { add_mod_384x(&out, &a, &b, BLS12_381_P); }
inline void sub(Fp2 &out, const Fp2 &a, const Fp2 &b) { sub_mod_384x(&out, &a, &b, BLS12_381_P); }
inline void triple(Fp2 &out, const Fp2 &a) { mul_by_3_mod_384x(&out, &a, BLS12_381_P); }
inline void times_xi(Fp2 &out, const Fp2 &a) { mul_by_1_plus_i_mod_384x(&out, &a, BLS12_381_P); }
inline void sqr(Fp2 &out, const Fp2 &a) { sqr_mont_384x(&out, &a, BLS12_381_P, P_N0); }
inline void mul(Fp2 &out, const Fp2 &a, const Fp2 &b) {
    mul_mont_384x(&out, &a, &b, BLS12_381_P, P_N0);
}
inline void mul(Fp2 &out, const Fp2 &a, const Fp &b) {
    mul(out.fp[0], a.fp[0], b);
    mul(out.fp[1], a.fp[1], b);
}
inline void negate_if(limb_t bit, Fp2 &a) {
    negate_if(bit, a.fp[0]);
    negate_if(bit, a.fp[1]);
}

inline void mul(WideFp &out, const Fp &a, const Fp &b) { mul_384(&out, &a, &b); }
inline void add(WideFp &out, const WideFp &a, const WideFp &b) {
    add_mod_384x384(&out, &a, &b, BLS12_381_P);
}
inline void reduce(Fp &out, const WideFp &a) { redc_mont_384(&out, &a, BLS12_381_P, P_N0); }

inline void mul(WideFp2 &out, const Fp2 &a, const Fp2 &b) { mul_382x(&out, &a, &b, BLS12_381_P); }
inline void mul(WideFp2 &out, const Fp2 &a, const Fp &b) {
    mul(out.fp[0], a.fp[0], b);
    mul(out.fp[1], a.fp[1], b);
}
inline void add(WideFp2 &out, const WideFp2 &a, const WideFp2 &b) {
    add(out.fp[0], a.fp[0], b.fp[0]);
    add(out.fp[1], a.fp[1], b.fp[1]);
}
inline void sub(WideFp2 &out, const WideFp2 &a, const WideFp2 &b) {
    sub_mod_384x384(&out.fp[0], &a.fp[0], &b.fp[0], BLS12_381_P);
    sub_mod_384x384(&out.fp[1], &a.fp[1], &b.fp[1], BLS12_381_P);
}
inline void reduce(Fp2 &out, const WideFp2 &a) {
    reduce(out.fp[0], a.fp[0]);
    reduce(out.fp[1], a.fp[1]);
}

template <class Wide, class A, class B>
void add_product(Wide &sum, const A &a, const B &b) {
    Wide product;
    mul(product, a, b);
    add(sum, sum, product);
}

inline void mul(Fp12 &out, const Fp12 &a, const Fp12 &b) { blst_fp12_mul(&out, &a, &b); }
inline void sqr(Fp12 &out, const Fp12 &a) { blst_fp12_sqr(&out, &a); }
inline void invert(Fp12 &out, const Fp12 &a) { blst_fp12_inverse(&out, &a); }
inline void cyclotomic_square(Fp12 &a) { blst_fp12_cyclotomic_sqr(&a, &a); }

// From big-endian bytes. False unless they are below the modulus.
inline bool read_coordinate(Fp &out, const uint8_t *bytes) {
    uint8_t again[sizeof out];
    blst_fp_from_bendian(&out, bytes);
    blst_bendian_from_fp(again, &out);
    return std::memcmp(again, bytes, sizeof again) == 0;
}

// Values, for formulas that are not in an inner loop.
inline Fp2 operator+(Fp2 a, const Fp2 &b) { return add(a, a, b), a; }
inline Fp2 operator-(Fp2 a, const Fp2 &b) { return sub(a, a, b), a; }
inline Fp2 operator*(Fp2 a, const Fp2 &b) { return mul(a, a, b), a; }
inline Fp2 times_xi(Fp2 a) { return times_xi(a, a), a; }
inline Fp2 triple(Fp2 a) { return triple(a, a), a; }

} // namespace pfe::batch
