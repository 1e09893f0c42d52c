// Fp and Fp2, an element to each lane. F is ShortLimbs or LongLimbs. Outputs come first. Constant
// time.
#pragma once

#include "arithmetic/batch_inverse.hpp"
#include "arithmetic/tower.hpp"
#include "common/secret.hpp"
#include "formulas.hpp"
#include "kernels.hpp"

namespace pfe::lanes {

template <class F>
using Fp = Real<F, F::N>;
template <class F>
using Fp2 = Pair<Fp<F>>;
// A product, or a sum of products, that still awaits its reduction.
template <class F>
using Wide = Real<F, 2 * F::N - 1>;
template <class F>
using Wide2 = Pair<Wide<F>>;

template <class A>
constexpr bool is_complex = !std::is_same_v<ResultOf<A>, Real<FieldOf<A>, ResultOf<A>::SIZE>>;

// Calls work on the values, or on their real parts and then their imaginary parts.
template <class Work, class First, class... Others>
void each_part(Work work, First &first, Others &...others) {
    if constexpr (is_complex<std::remove_const_t<First>>) {
        work(first.re, others.re...);
        work(first.im, others.im...);
    } else {
        work(first, others...);
    }
}

template <class F, class Bound>
Bound product_bound(const Bound &a, const Bound &b) {
    a.require(F::MOST_LIMB_BOUND);
    b.require(F::MOST_LIMB_BOUND);
    return F::product_bound(a, b);
}

template <class F>
void multiply(Wide<F> &out, const Fp<F> &a, const Fp<F> &b) {
    F::multiply(out.words, a.words, b.words);
    out.set(BOUND, product_bound<F>(a[BOUND], b[BOUND]));
}

template <class F>
void multiply_add(Wide<F> &out, const Fp<F> &a, const Fp<F> &b) {
    F::multiply_add(out.words, a.words, b.words);
    out.set(BOUND, out[BOUND] + product_bound<F>(a[BOUND], b[BOUND]));
}

template <class F>
void square(Wide<F> &out, const Fp<F> &a) {
    F::square(out.words, a.words);
    (a[BOUND] * 2).require(F::MOST_LIMB_BOUND);
    out.set(BOUND, F::product_bound(a[BOUND], a[BOUND]));
}

template <class F>
void multiply(Wide2<F> &out, const Fp2<F> &a, const Fp<F> &b) {
    multiply(out.re, a.re, b);
    multiply(out.im, a.im, b);
}

template <class F>
void multiply_add(Wide2<F> &out, const Fp2<F> &a, const Fp<F> &b) {
    multiply_add(out.re, a.re, b);
    multiply_add(out.im, a.im, b);
}

// By Karatsuba's method.
template <class F>
[[gnu::noinline]] void multiply(Wide2<F> &out, const Fp2<F> &a, const Fp2<F> &b) {
    Wide<F> high;
    multiply(out.re, a.re, b.re);
    multiply(high, a.im, b.im);
    F::finish_complex(out.re.words, out.im.words, high.words, a.re.words, a.im.words, b.re.words,
                      b.im.words);
    const auto both = product_bound<F>((a.re + a.im)[BOUND], (b.re + b.im)[BOUND]);
    out.im.set(BOUND, both - out.re[BOUND] - high[BOUND]);
    out.re.set(BOUND, out.re[BOUND] - high[BOUND]);
}

template <class F>
[[gnu::noinline]] void square(Wide2<F> &out, const Fp2<F> &a) {
    multiply(out.re, Fp<F>(a.re + a.im), Fp<F>(a.re - a.im));
    multiply(out.im, Fp<F>(a.re + a.re), a.im);
}

template <class A>
using WideOf = std::conditional_t<is_complex<A>, Wide2<FieldOf<A>>, Wide<FieldOf<A>>>;

template <class A, class B>
WideOf<A> wide(const A &a, const B &b) {
    WideOf<A> out;
    multiply(out, as_value(a), as_value(b));
    return out;
}

template <class A>
WideOf<A> wide_square(const A &a) {
    WideOf<A> out;
    square(out, as_value(a));
    return out;
}

template <class T, class A>
void reduce(T &out, const A &product) {
    using F = FieldOf<T>;
    auto work = [](Fp<F> &to, const Wide<F> &from) {
        from[BOUND].require(F::MOST_COLUMN_BOUND);
        F::reduce(to.words, from.words);
        to.set(BOUND, F::Lane::Bound::unit());
    };
    const auto &columns = as_value(product);
    each_part(work, out, columns);
}

// Brings a sum back to the bound 1, for a fraction of what a product costs.
template <class T, class A>
void tidy(T &out, const A &sum) {
    using F = FieldOf<T>;
    auto work = [](Fp<F> &to, const Fp<F> &from) {
        from[BOUND].require(F::MOST_LIMB_BOUND);
        F::tidy(to.words, from.words);
        to.set(BOUND, F::Lane::Bound::unit());
    };
    const auto &limbs = as_value(sum);
    each_part(work, out, limbs);
}

template <class A>
ResultOf<A> tidied(const A &sum) {
    ResultOf<A> out;
    tidy(out, sum);
    return out;
}

template <class A, class B, class = ResultOf<A>, class = ResultOf<B>>
ResultOf<A> operator*(const A &a, const B &b) {
    ResultOf<A> out;
    reduce(out, wide(a, b));
    return out;
}

template <class A>
ResultOf<A> squared(const A &a) {
    ResultOf<A> out;
    reduce(out, wide_square(a));
    return out;
}

// A mask has all ones or all zeros in each lane.
template <class A>
auto when_zero(const A &a) {
    using F = FieldOf<A>;
    const ResultOf<A> value = tidied(a);
    typename F::Vector any = F::Lane::all(0);
    auto work = [&](const Fp<F> &part) {
        for (const auto &limb : part.words)
            any |= limb;
    };
    each_part(work, value);
    return F::Lane::when_zero(any);
}

template <class Lane>
struct Choice {
    using Vector = typename Lane::Vector;
    using Bound = typename Lane::Bound;
    const Vector &mask;

    Vector operator()(Vector a, Vector b) const { return b ^ ((a ^ b) & mask); }
    Bound operator()(const Bound &a, const Bound &b) const { return Bound::either(a, b); }
    template <class T>
    Complex<T> operator()(const Complex<T> &a, const Complex<T> &b) const {
        return {(*this)(a.re, b.re), (*this)(a.im, b.im)};
    }
};

// a where the mask is set, and b elsewhere.
template <class A, class B>
auto choose(const typename FieldOf<A>::Vector &mask, const A &a, const B &b) {
    return map(a, b, Choice<typename FieldOf<A>::Lane>{mask});
}

template <class T, class A>
[[gnu::noinline]] void replace_when(typename FieldOf<T>::Vector mask, T &out, const A &a) {
    out = choose(mask, a, out);
}

// An address for each lane.
template <class F>
using Places = std::array<const void *, F::Lane::COUNT>;

// place(i) for the items from `first` on. Lanes past the end repeat the last item.
template <class F, class Place>
Places<F> places(size_t first, size_t end, Place place) {
    Places<F> out;
    for (size_t lane = 0; lane < out.size(); lane++)
        out[lane] = place(smaller(first + lane, end - 1));
    return out;
}

template <class T>
constexpr int DEGREE = is_complex<T> ? 2 : 1;

// Element `index` of an array of such elements at each place, in the form that the hosts keep.
template <class T>
void load(T &out, const Places<FieldOf<T>> &from, int index = 0) {
    using F = FieldOf<T>;
    int next = index * DEGREE<T> * F::WORDS;
    auto work = [&](Fp<F> &to) {
        typename F::Words words;
        for (int i = 0; i < F::WORDS; i += 2, next += 2)
            F::Lane::gather(words + i, from, next);
        F::from_words(to.words, words);
        to.set(BOUND, F::Lane::Bound::unit());
    };
    each_part(work, out);
}

// The value is tidied where it stands.
template <class T>
void store(const Places<FieldOf<T>> &to, int index, T &value) {
    using F = FieldOf<T>;
    int next = index * DEGREE<T> * F::WORDS;
    auto work = [&](Fp<F> &from) {
        typename F::Words words;
        tidy(from, from);
        F::to_words(words, from.words);
        for (int i = 0; i < F::WORDS; i += 2, next += 2)
            F::Lane::scatter(to, next, words + i);
    };
    each_part(work, value);
}

// The same element in every lane.
template <class T>
T everywhere(const void *element) {
    T out;
    load(out, places<FieldOf<T>>(0, 1, [&](size_t) { return element; }));
    return out;
}

template <class T>
T one() {
    static constexpr pfe::Fp<typename FieldOf<T>::Curve> parts[2] = {
        pfe::Fp<typename FieldOf<T>::Curve>::constant("1"), {}};
    return everywhere<T>(parts);
}

template <class F>
Fp2<F> constant(const pfe::Fp2<typename F::Curve> &value) {
    return everywhere<Fp2<F>>(&value);
}

// Quotients in Fp or Fp2 whose denominators share one inversion. None may be zero.
template <class T>
class Divider {
    using F = FieldOf<T>;

  public:
    explicit Divider(size_t capacity)
        : denominators_(is_complex<T> ? capacity : 0), norms_(capacity), products_(capacity) {}

    // In Fp2, 1/a = conjugate(a)/norm(a), so that the shared inversion and its products are in Fp.
    template <class A>
    void set(size_t i, const A &denominator) {
        if constexpr (is_complex<T>) {
            T &a = denominators_[i];
            a = conjugate(denominator);
            reduce(norms_[i], wide_square(a.re) + wide_square(a.im));
        } else {
            norms_[i] = denominator;
        }
    }

    void invert(size_t count) { invert_all<Divider>(norms_.data(), count, products_.data()); }

    template <class A>
    T quotient(const A &numerator, size_t i) {
        if constexpr (is_complex<T>)
            return numerator * denominators_[i] * norms_[i];
        else
            return numerator * norms_[i];
    }

    // What invert_all asks for. One inversion is faster on the host than in lanes.
    static void product(Fp<F> &out, const Fp<F> &a, const Fp<F> &b) { reduce(out, wide(a, b)); }
    static void inverse(Fp<F> &out, Fp<F> a) {
        uint64_t words[F::Lane::COUNT][F::WORDS];
        const Places<F> at = places<F>(0, F::Lane::COUNT, [&](size_t i) { return words[i]; });
        store(at, 0, a);
        host::invert(words, F::Lane::COUNT);
        load(out, at);
    }

  private:
    Scratch<T> denominators_;
    Scratch<Fp<F>> norms_, products_;
};

} // namespace pfe::lanes
