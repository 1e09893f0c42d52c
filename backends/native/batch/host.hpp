/* A host is one curve's arithmetic, an element at a time: blst's, or our own for BN254.
 *
 * Each gives the same names in pfe::batch, and lays out its elements in the same way. This file
 * picks the library's, and adds what follows from them.
 */
#pragma once

#ifdef PFE_BLST_HOST
#include "blst/elements.hpp"
#else
#include "own_host.hpp"
#endif

#include "arithmetic/batch_inverse.hpp"
#include "arithmetic/digits.hpp"
#include "batch.hpp"
#include "common/secret.hpp"
#include "lanes/kernels.hpp"

namespace pfe::batch {

template <class T>
constexpr bool is_point = std::is_same_v<T, G1> || std::is_same_v<T, G2>;

// Calls work with a value of the type that stands for the kind, which is G1 or G2.
template <class Work>
auto with_point(pfe_kind kind, Work work) {
    return kind == PFE_G1 ? work(G1{}) : work(G2{});
}

template <class Point>
const lanes::PointKernels &lanes_of(const lanes::Kernels &kernels) {
    return std::is_same_v<Point, G1> ? kernels.g1 : kernels.g2;
}

template <class T>
T identity() {
    if constexpr (std::is_same_v<T, GT>)
        return one<GT>();
    else
        return T{};
}

template <class T>
Word is_identity(const T &a) {
    return when_equal(a, identity<T>());
}

inline void negate(G1 &a) { negate_if(1, a.y); }
inline void negate(G2 &a) { negate_if(1, a.y); }

// The coefficients of an element over a smaller field, lowest first.
template <class Part, class T>
auto *parts(T &a) {
    return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Part, Part> *>(&a);
}

// The lowest word of an element's Montgomery form.
template <class T>
uint64_t fingerprint(const T &a) {
    return *parts<uint64_t>(a);
}

inline void set_digits(OddDigits &digits, const Scalar &k, bool small) {
    constexpr auto order = Number<4>::from_hex(Parameters::ORDER);
    Number<4> words = plain(k);
    digits.set(words, order, small);
    wipe(&words, sizeof words);
}

inline unsigned bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

// The most bits that a magnitude among them has.
inline unsigned widest(Row<int64_t> weights, size_t n) {
    uint64_t all = 0;
    for (size_t i = 0; i < n; i++)
        all |= magnitude(weights[i]);
    return bit_length(all);
}

inline void norm(Fp &out, const Fp2 &a) {
    WideFp sum;
    mul(sum, parts<Fp>(a)[0], parts<Fp>(a)[0]);
    add_product(sum, parts<Fp>(a)[1], parts<Fp>(a)[1]);
    reduce(out, sum);
}

// Inverts `count` non-zero values in place. `scratch` has room for 2·count, as the Fp2 form needs.
// A single value may also be zero, and stays so.
inline void invert_all(Fp *values, size_t count, Fp *scratch) {
    struct Ops {
        static void product(Fp &out, const Fp &a, const Fp &b) { mul(out, a, b); }
        static void inverse(Fp &out, const Fp &a) { invert(out, a); }
    };
    pfe::invert_all<Ops>(values, count, scratch);
}

// 1/a = conjugate(a)/norm(a), so that the shared inversion and its products are in Fp.
inline void invert_all(Fp2 *values, size_t count, Fp *scratch) {
    Fp *norms = scratch + count;
    for (size_t i = 0; i < count; i++)
        norm(norms[i], values[i]);
    invert_all(norms, count, scratch);
    for (size_t i = 0; i < count; i++) {
        mul(values[i], values[i], norms[i]);
        negate_if(1, parts<Fp>(values[i])[1]);
    }
}

} // namespace pfe::batch
