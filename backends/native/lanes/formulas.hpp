/* Limbs and columns as values, and sums of them as formulas that are worked out in one pass.
 *
 * `a + b - c` does nothing until it is assigned. It points to its operands, so it must not outlive
 * them.
 *
 * Every value carries a Lane::Bound, which goes through the same formulas as its words. For a real
 * lane that is nothing. tests/native/lane_formulas.cpp gives a lane whose bounds are exact
 * polynomials, and so proves that no input takes a formula beyond the limits of its limbs.
 */
#pragma once

#include "radix.hpp"

#include <type_traits>

namespace pfe::lanes {

// An index that stands for a value's bound.
constexpr struct BoundIndex {
} BOUND;

template <class T>
struct Complex {
    T re, im;

    Complex operator+(const Complex &b) const { return {re + b.re, im + b.im}; }
    Complex operator-(const Complex &b) const { return {re - b.re, im - b.im}; }
    Complex operator-() const { return {-re, -im}; }
    Complex operator*(uint64_t factor) const { return {re * factor, im * factor}; }
};

template <class Value, class Get>
struct Formula {
    using Result = Value;
    Get get;

    template <class Index>
    [[gnu::always_inline]] auto operator[](Index k) const {
        return get(k);
    }
};

template <class Value, class A>
[[gnu::always_inline, gnu::flatten]] inline void assign(Value &out, const A &a) {
    static_assert(std::is_same_v<Value, typename A::Result>);
#pragma GCC unroll 2
    for (int k = 0; k < Value::SIZE; k++)
        out.set(k, a[k]);
    out.set(BOUND, a[BOUND]);
}

// Both formulas are read before either result is written.
template <class Value, class A, class B>
[[gnu::always_inline, gnu::flatten]] inline void assign_both(Value &first, const A &a,
                                                             Value &second, const B &b) {
    auto set = [&](auto k) {
        const auto x = a[k], y = b[k];
        first.set(k, x);
        second.set(k, y);
    };
    for (int k = 0; k < Value::SIZE; k++)
        set(k);
    set(BOUND);
}

// F is ShortLimbs or LongLimbs.
template <class F, int COUNT>
struct Real : F::Lane::Bound {
    using Field = F;
    using Result = Real;
    using Bound = typename F::Lane::Bound;
    using Vector = typename F::Vector;
    static constexpr int SIZE = COUNT;

    Vector words[SIZE];

    Real() = default;
    Real(const Real &a) : Bound() { assign(*this, a); }
    template <class Get>
    Real(const Formula<Real, Get> &a) {
        assign(*this, a);
    }
    void operator=(const Real &a) { assign(*this, a); }
    template <class Get>
    void operator=(const Formula<Real, Get> &a) {
        assign(*this, a);
    }

    Vector operator[](int k) const { return words[k]; }
    Bound operator[](BoundIndex) const { return *this; }
    // The pin holds the word in a vector register. Without it, GCC 12 turns a copy in AVX2 into a
    // memcpy that passes secrets through rax, which tests/native/lane_trace.cpp takes for a leak.
    void set(int k, Vector word) {
        F::Lane::pin(word);
        words[k] = word;
    }
    void set(BoundIndex, const Bound &bound) { Bound::operator=(bound); }
};

// re + im·u. Both parts of a formula are read before either is written.
template <class Part>
struct Pair {
    using Field = typename Part::Field;
    using Result = Pair;
    static constexpr int SIZE = Part::SIZE;

    Part re, im;

    Pair() = default;
    template <class Get>
    Pair(const Formula<Pair, Get> &a) {
        assign(*this, a);
    }
    template <class Get>
    void operator=(const Formula<Pair, Get> &a) {
        assign(*this, a);
    }

    template <class Index>
    auto operator[](Index k) const {
        return Complex<decltype(re[k])>{re[k], im[k]};
    }
    template <class Index, class T>
    void set(Index k, const Complex<T> &value) {
        re.set(k, value.re);
        im.set(k, value.im);
    }
};

template <class A>
using ResultOf = typename A::Result;
template <class A>
using FieldOf = typename ResultOf<A>::Field;
template <class A>
constexpr bool is_value = std::is_same_v<A, ResultOf<A>>;

template <class Value, class Get>
Formula<Value, Get> formula(Get get) {
    return {get};
}

template <class A>
auto as_formula(const A &a) {
    if constexpr (is_value<A>)
        return formula<A>([&a](auto k) { return a[k]; });
    else
        return a;
}

// A value as it stands, or the result of a formula.
template <class A>
decltype(auto) as_value(const A &a) {
    if constexpr (is_value<A>)
        return (a);
    else
        return ResultOf<A>(a);
}

template <class A, class Map>
auto map(const A &a, Map each) {
    return formula<ResultOf<A>>([a = as_formula(a), each](auto k) { return each(a[k]); });
}

template <class A, class B, class Map>
auto map(const A &a, const B &b, Map each) {
    static_assert(std::is_same_v<ResultOf<A>, ResultOf<B>>);
    return formula<ResultOf<A>>(
        [a = as_formula(a), b = as_formula(b), each](auto k) { return each(a[k], b[k]); });
}

template <class A, class B, class = ResultOf<A>, class = ResultOf<B>>
auto operator+(const A &a, const B &b) {
    return map(a, b, [](auto x, auto y) { return x + y; });
}

template <class A, class B, class = ResultOf<A>, class = ResultOf<B>>
auto operator-(const A &a, const B &b) {
    return map(a, b, [](auto x, auto y) { return x - y; });
}

template <class A, class = ResultOf<A>>
auto operator-(const A &a) {
    return map(a, [](auto x) { return -x; });
}

template <uint64_t K, class A>
auto scaled(const A &a) {
    return map(a, [](auto x) { return x * K; });
}

template <class A>
auto conjugate(const A &a) {
    return map(a, [](auto x) { return decltype(x){x.re, -x.im}; });
}

template <class A>
auto times_xi(const A &a) {
    return map(a, [](auto x) {
        constexpr uint64_t XI = FieldOf<A>::Curve::XI;
        return decltype(x){x.re * XI - x.im, x.im * XI + x.re};
    });
}

} // namespace pfe::lanes
