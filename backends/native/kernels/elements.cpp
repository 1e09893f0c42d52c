// The group law, element by element, and sums weighted by small public integers.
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
    pfe_array a, b;
    PFE_SHARED SumOf<T> operator()(size_t i) const {
        using L = Law<T>;
        return L::add(L::start(element_of<T>(a, i)), L::start(element_of<T>(b, i)));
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
        if constexpr (is_point<T>) {
            constexpr T point = generator_of<T>();
            element_of<T>(out, i) = point;
        } else {
            element_of<T>(out, i) = T::one();
        }
    }
};

// Bit by bit, without tables, and with the doublings shared. Only the weights affect its time.
template <class T>
struct Weighted {
    static constexpr size_t LEAST = 16;
    pfe_array a, weights;
    size_t cost, most, finish_cost = 1;

    // For weights of at most so many bits.
    Weighted(const pfe_array &a, const pfe_array &weights, size_t bits)
        : a(a), weights(weights), cost((bits + 1) * SUM_COST<T>),
          most(std::clamp<size_t>(LONGEST_COST / cost, 1, 1024)) {}

    static PFE_SHARED SumOf<T> finish(const SumOf<T> &sum) { return sum; }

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
            for (size_t i = begin;; i++) {
                // Threads that run in step each find their next term, and then all add together.
                while (i < end && !(magnitude(factors[i]) >> bit & 1))
                    i++;
                if (i == end)
                    break;
                T term = terms[i];
                replace_when(spread(factors[i] < 0), term, Law<T>::negate(term));
                total = Law<T>::add(total, Law<T>::start(term));
            }
        }
        return total;
    }
};

// An array in which every row is this one element.
pfe_array alone(pfe_kind kind, void *element) {
    return {kind, element, 0, {1, 1, 1, 1}, {0, 0, 0, 0}, PLAIN, nullptr};
}

} // namespace

const char *pfe_lanes(pfe_curve curve) { return lanes_for(curve); }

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
    PFE_HAND_OVER(call->curve, are_points(out->kind), add(call, *out, *a, *b));
    return with_kind(call, out->kind, [&](auto kind) {
        using T = decltype(kind);
        each_sum<T>(call, *out, 2 * SUM_COST<T>, Add<T>{*a, *b});
    });
}

pfe_status pfe_generator(pfe_call *call, const pfe_array *out) {
    return with_kind(call, out->kind, [&](auto kind) {
        using T = decltype(kind);
        using C = typename T::Curve;
        if constexpr (std::is_same_v<T, GT<C>>) {
            const Buffer<G1<C>> g1(1);
            const Buffer<G2<C>> g2(1);
            const pfe_array p = alone(PFE_G1, g1.get()), q = alone(PFE_G2, g2.get());
            launch(call, 1, 1, Generator<G1<C>>{p});
            launch(call, 1, 1, Generator<G2<C>>{q});
            if (const pfe_status status = pfe_pair(call, out, &p, &q, 1))
                throw Failure{status};
        } else {
            launch(call, elements(*out), 1, Generator<T>{*out});
        }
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
    PFE_HAND_OVER(call->curve, are_points(out->kind), combine(call, *out, *a, *weights));
    return with_kind(call, out->kind, [&](auto kind) {
        // The engine gets the span of the host's memory that the weights are strided over.
        ptrdiff_t lowest = weights->offset, highest = lowest;
        for (int axis = 0; axis < 4; axis++) {
            const ptrdiff_t reach = weights->stride[axis] * (ptrdiff_t(weights->shape[axis]) - 1);
            (reach < 0 ? lowest : highest) += reach;
        }
        const bool none = elements(*weights) == 0;
        const int64_t *span = static_cast<int64_t *>(weights->data) + (none ? 0 : lowest);
        const size_t count = none ? 0 : highest - lowest + 1;
        const Buffer<int64_t> copy(call, span, count);
        uint64_t all = 1;
        for (size_t i = 0; i < count; i++)
            all |= magnitude(span[i]);
        Weighted<decltype(kind)> terms(*a, *weights, 64 - __builtin_clzll(all));
        terms.weights.data = copy.get();
        terms.weights.offset -= none ? 0 : lowest;
        reduce_rows<decltype(kind)>(call, *out, columns(*a), terms);
    });
}
