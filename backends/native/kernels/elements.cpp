// The group law, element by element, and sums weighted by small public integers.
#include "arithmetic/pairing.hpp"
#include "reduce.hpp"

using namespace pfe;

namespace {

template <class T>
struct Copy {
    pfe_array out, a;
    PFE_SHARED void operator()(size_t i) const { element_of<T>(out, i) = element_of<T>(a, i); }
};

template <class T>
struct Negate {
    pfe_array out, a;
    PFE_SHARED void operator()(size_t i) const {
        element_of<T>(out, i) = Law<T>::negate(element_of<T>(a, i));
    }
};

template <class T>
struct Add {
    pfe_array out, a, b;
    PFE_SHARED void operator()(size_t i) const {
        using L = Law<T>;
        element_of<T>(out, i) =
            L::finish(L::add(L::start(element_of<T>(a, i)), L::start(element_of<T>(b, i))));
    }
};

template <class T>
struct IsIdentity {
    uint8_t *out;
    pfe_array a;
    size_t first;
    PFE_SHARED void operator()(size_t i) const {
        out[i] = when_identity(element_of<T>(a, first + i)) & 1;
    }
};

template <class T>
struct Generator {
    pfe_array out;
    PFE_SHARED void operator()(size_t i) const {
        using C = typename T::Curve;
        constexpr G1<C> p{Fp<C>::constant(C::G1[0]), Fp<C>::constant(C::G1[1])};
        constexpr G2<C> q{Fp2<C>::constant(C::G2[0], C::G2[1]),
                          Fp2<C>::constant(C::G2[2], C::G2[3])};
        T &result = element_of<T>(out, i);
        if constexpr (std::is_same_v<T, G1<C>>) {
            result = p;
        } else if constexpr (std::is_same_v<T, G2<C>>) {
            result = q;
        } else if constexpr (is_scalar<T>) {
            result = T::one();
        } else {
            T f = T::one();
            Projective<Fp2<C>> running = Law<G2<C>>::start(q);
            Schedule<C> schedule;
            for (Step step; (step = schedule.next()) != Step::END;) {
                if (step == Step::DOUBLE)
                    f = f.squared();
                multiply_by_line(f, take_step(running, q, step), p);
            }
            result = final_exponentiation(f);
        }
    }
};

// Bit by bit, without tables, and with the doublings shared. Only the weights affect its time.
template <class T>
struct Weighted {
    static constexpr size_t LEAST = 16, MOST = 1024, COST = 2 * SUM_COST<T>;
    static constexpr size_t FINISH_COST = is_point<T> ? INVERSE_COST : 1;
    pfe_array a, weights;

    static PFE_SHARED T finish(const SumOf<T> &sum) { return Law<T>::finish(sum); }

    PFE_SHARED SumOf<T> sum(size_t row, size_t begin, size_t end) const {
        const Row<T> terms = row_of<T>(a, row);
        const Row<int64_t> factors = row_of<int64_t>(weights, row);
        uint64_t all = 0;
        for (size_t i = begin; i < end; i++)
            all |= magnitude(factors[i]);
        SumOf<T> total = Law<T>::start(Law<T>::identity());
        for (int bit = 63; bit >= 0; bit--) {
            if (all >> bit == 0)
                continue;
            total = Law<T>::twice(total);
            for (size_t i = begin; i < end; i++)
                if (magnitude(factors[i]) >> bit & 1) {
                    T term = terms[i];
                    replace_when(spread(factors[i] < 0), term, Law<T>::negate(term));
                    total = Law<T>::add(total, Law<T>::start(term));
                }
        }
        return total;
    }
};

} // namespace

size_t pfe_element_size(pfe_curve curve, pfe_kind kind) {
    return for_kind(curve, kind, [](auto element) { return sizeof element; });
}

pfe_status pfe_copy(pfe_call *call, const pfe_array *out, const pfe_array *a) {
    return with_kind(call, out->kind, [&](auto kind) {
        launch(call, elements(*out), 1, Copy<decltype(kind)>{*out, *a});
    });
}

pfe_status pfe_negate(pfe_call *call, const pfe_array *out, const pfe_array *a) {
    return with_kind(call, out->kind, [&](auto kind) {
        launch(call, elements(*out), 1, Negate<decltype(kind)>{*out, *a});
    });
}

pfe_status pfe_add(pfe_call *call, const pfe_array *out, const pfe_array *a, const pfe_array *b) {
    return with_kind(call, out->kind, [&](auto kind) {
        using T = decltype(kind);
        launch(call, elements(*out), is_point<T> ? INVERSE_COST : SUM_COST<T>,
               Add<T>{*out, *a, *b});
    });
}

pfe_status pfe_generator(pfe_call *call, const pfe_array *out) {
    return with_kind(call, out->kind, [&](auto kind) {
        launch(call, elements(*out), 1, Generator<decltype(kind)>{*out});
    });
}

pfe_status pfe_is_identity(pfe_call *call, uint8_t *out, const pfe_array *a) {
    return with_kind(call, a->kind, [&](auto kind) {
        in_tiles(call, elements(*a), 1, [&](size_t first, size_t count) {
            const Buffer<uint8_t> flags(count);
            launch(call, count, 1, IsIdentity<decltype(kind)>{flags.get(), *a, first});
            download(call, out + first, flags.get(), count);
        });
    });
}

pfe_status pfe_combine(pfe_call *call, const pfe_array *out, const pfe_array *a,
                       const pfe_array *weights) {
    return with_kind(call, out->kind, [&](auto kind) {
        // The engine gets the span of the host's memory that the weights are strided over.
        ptrdiff_t lowest = weights->offset, highest = lowest;
        for (int axis = 0; axis < 4; axis++) {
            const ptrdiff_t reach = weights->stride[axis] * (ptrdiff_t(weights->shape[axis]) - 1);
            (reach < 0 ? lowest : highest) += reach;
        }
        const bool none = elements(*weights) == 0;
        const Buffer<int64_t> copy(call,
                                   static_cast<int64_t *>(weights->data) + (none ? 0 : lowest),
                                   none ? 0 : highest - lowest + 1);
        Weighted<decltype(kind)> terms{*a, *weights};
        terms.weights.data = copy.get();
        terms.weights.offset -= none ? 0 : lowest;
        reduce_rows<decltype(kind)>(call, *out, columns(*a), terms);
    });
}
