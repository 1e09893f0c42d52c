// Scalar algebra: conversions, inverses, dot products and products with a factored basis.
#include "reduce.hpp"

using namespace pfe;

namespace {

constexpr size_t RANDOM_BYTES = 48;

template <class S>
struct FromIntegers {
    static constexpr size_t BYTES = sizeof(int64_t);
    pfe_array out;
    const uint8_t *bytes;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        const uint64_t value = reinterpret_cast<const uint64_t *>(bytes)[i], negative = value >> 63;
        const uint64_t size = (value ^ (0 - negative)) + negative;
        typename S::Plain plain{};
        for (int word = 0; word < 64 / WORD_BITS; word++)
            plain.w[word] = Word(size >> word * WORD_BITS);
        S result = S::from_plain(plain);
        replace_when(spread(Word(negative)), result, -result);
        element_of<S>(out, first + i) = result;
    }
};

// In two halves, each of which is below the modulus.
template <class S>
struct FromRandom {
    static constexpr size_t BYTES = RANDOM_BYTES;
    pfe_array out;
    const uint8_t *bytes;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        constexpr int HALF = BYTES / 2 / sizeof(Word);
        constexpr S shift = S::constant("1", 4 * BYTES + 8 * S::BYTES);
        const Word *words = reinterpret_cast<const Word *>(bytes + BYTES * i); // little-endian
        typename S::Plain low{}, high{};
        for (int word = 0; word < HALF; word++) {
            low.w[word] = words[word];
            high.w[word] = words[HALF + word];
        }
        element_of<S>(out, first + i) = S::from_plain(low) + S::raw(high) * shift;
    }
};

template <template <class> class Kernel>
pfe_status convert(pfe_call *call, const pfe_array &out, const void *host) {
    return with_curve(call, [&](auto curve) {
        using K = Kernel<Scalar<decltype(curve)>>;
        in_tiles(call, elements(out), K::BYTES, [&](size_t first, size_t count) {
            const uint8_t *start = static_cast<const uint8_t *>(host) + first * K::BYTES;
            const Buffer<uint8_t> bytes(call, start, count * K::BYTES);
            launch(call, count, 3, K{out, bytes.get(), first});
        });
    });
}

template <class S>
struct Invert {
    pfe_array out, s;
    PFE_SHARED void operator()(size_t i) const {
        element_of<S>(out, i) = element_of<S>(s, i).inverse();
    }
};

template <class S>
PFE_OUTLINED S dot(const Row<S> &a, const Row<S> &b, size_t begin, size_t end) {
    S sum{};
    for (size_t i = begin; i < end; i++)
        sum = sum + a[i] * b[i];
    return sum;
}

template <class S>
struct Products {
    static constexpr size_t LEAST = 32, most = 1 << 14, cost = 1, finish_cost = 1;
    pfe_array s, t;

    static PFE_SHARED S finish(const S &sum) { return sum; }
    PFE_SHARED S sum(size_t row, size_t begin, size_t end) const {
        return dot(row_of<S>(s, row), row_of<S>(t, row), begin, end);
    }
};

// One thread for each entry of v·L, or of v·U. The other factor's side is a dense tile.
template <class S, bool Upper>
struct Triangular {
    pfe_array vectors, lu;
    S *tile;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        const size_t n = columns(lu), row = first + i / n, j = i % n;
        const Row<S> column{&row_of<S>(lu, row * n)[j], lu.stride[2]}, v = row_of<S>(vectors, row);
        if (Upper)
            v[j] = dot(Row<S>{tile + i - j, 1}, column, 0, j + 1);
        else
            tile[i] = v[j] + dot(v, column, j + 1, n);
    }
};

// Substitution in place, a block of unknowns at a time: forwards through L, then backwards through
// U.
template <class S>
struct Substitution {
    static constexpr size_t BLOCK = 16;
    pfe_array out, lu, inverse_diagonal;
    size_t begin, end;
    bool backwards;

    PFE_SHARED size_t remaining() const { return backwards ? begin : columns(lu) - end; }

    PFE_SHARED void subtract(size_t row, size_t i, size_t from, size_t to) const {
        const Row<S> w = row_of<S>(out, row);
        w[i] = w[i] - dot(row_of<S>(lu, row * columns(lu) + i), w, from, to);
    }
};

// One thread for each vector solves the block.
template <class S>
struct SolveBlock : Substitution<S> {
    PFE_SHARED void operator()(size_t row) const {
        const size_t begin = this->begin, end = this->end;
        for (size_t k = 0; k < end - begin; k++) {
            const size_t i = this->backwards ? end - 1 - k : begin + k;
            this->subtract(row, i, this->backwards ? i + 1 : begin, this->backwards ? end : i);
            if (S &w = row_of<S>(this->out, row)[i]; this->backwards)
                w = w * row_of<S>(this->inverse_diagonal, row)[i];
        }
    }
};

// One thread for each unknown still to come takes the block's part out of it.
template <class S>
struct EliminateBlock : Substitution<S> {
    PFE_SHARED void operator()(size_t index) const {
        const size_t rest = this->remaining(), i = index % rest + (this->backwards ? 0 : this->end);
        this->subtract(index / rest, i, this->begin, this->end);
    }
};

template <class S>
void solve(pfe_call *call, const pfe_array &out, const pfe_array &lu, const pfe_array &inverses) {
    constexpr size_t BLOCK = Substitution<S>::BLOCK;
    const size_t n = columns(out), blocks = divide_up(n, BLOCK);
    for (const bool backwards : {false, true})
        for (size_t b = 0; b < blocks; b++) {
            const size_t begin = (backwards ? blocks - 1 - b : b) * BLOCK;
            const Substitution<S> step{out,      lu, inverses, begin, std::min(n, begin + BLOCK),
                                       backwards};
            launch(call, rows(out), BLOCK * BLOCK / 2, SolveBlock<S>{step});
            launch(call, rows(out) * step.remaining(), BLOCK, EliminateBlock<S>{step});
        }
}

} // namespace

pfe_status pfe_from_integers(pfe_call *call, const pfe_array *out, const int64_t *values) {
    return convert<FromIntegers>(call, *out, values);
}

pfe_status pfe_from_random(pfe_call *call, const pfe_array *out, const uint8_t *bytes) {
    return convert<FromRandom>(call, *out, bytes);
}

pfe_status pfe_invert(pfe_call *call, const pfe_array *out, const pfe_array *s) {
    return with_curve(call, [&](auto curve) {
        launch(call, elements(*out), INVERSE_COST, Invert<Scalar<decltype(curve)>>{*out, *s});
    });
}

pfe_status pfe_dot(pfe_call *call, const pfe_array *out, const pfe_array *s, const pfe_array *t) {
    return with_curve(call, [&](auto curve) {
        using S = Scalar<decltype(curve)>;
        reduce_rows<S>(call, *out, columns(*s), Products<S>{*s, *t});
    });
}

pfe_status pfe_basis_product(pfe_call *call, const pfe_array *out, const pfe_array *v,
                             const pfe_array *lu, const pfe_array *inverse_diagonal) {
    if (elements(*out) == 0)
        return PFE_OK;
    if (const pfe_status status = inverse_diagonal ? pfe_copy(call, out, v) : PFE_OK)
        return status;
    return with_curve(call, [&](auto curve) {
        using S = Scalar<decltype(curve)>;
        if (inverse_diagonal)
            return solve<S>(call, *out, *lu, *inverse_diagonal);
        const size_t n = columns(*v);
        in_tiles(call, rows(*v), n * sizeof(S), [&](size_t first, size_t count) {
            const Buffer<S> tile(count * n);
            launch(call, count * n, n / 2, Triangular<S, false>{*v, *lu, tile.get(), first});
            launch(call, count * n, n / 2, Triangular<S, true>{*out, *lu, tile.get(), first});
        });
    });
}
