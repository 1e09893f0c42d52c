// Scalar algebra: conversions, inverses, dot products and products with a factored basis.
#include "scalars.hpp"

#include "common/parallel.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

// Row i of the matrix that goes with one row of the vectors.
struct Matrix {
    const pfe_array &lu;
    size_t index;
    Row<Scalar> operator[](size_t i) const { return row_of<Scalar>(lu, index * columns(lu) + i); }
};

// out = v·L·U. Both factors are read along their rows, into one running sum for each column.
void multiply(Row<Scalar> out, Row<Scalar> v, Matrix lu, size_t n) {
    Scratch<ProductSum> lower(n), upper(n);
    for (size_t i = 1; i < n; i++) {
        const Row<Scalar> row = lu[i];
        const Scalar factor = v[i];
        for (size_t j = 0; j < i; j++)
            lower[j].add(factor, row[j]);
    }
    for (size_t i = 0; i < n; i++) {
        const Row<Scalar> row = lu[i];
        Scalar factor = lower[i].total();
        blst_fr_add(&factor, &factor, &v[i]); // L has ones on its diagonal
        for (size_t j = i; j < n; j++)
            upper[j].add(factor, row[j]);
        out[i] = upper[i].total();
    }
}

// Solves L·U·outᵀ = vᵀ, by substitution forwards and then backwards.
void solve(Row<Scalar> out, Row<Scalar> v, Matrix lu, Row<Scalar> inverse_diagonal, size_t n) {
    for (size_t i = 0; i < n; i++) {
        const Scalar known = dot(lu[i], out, 0, i);
        blst_fr_sub(&out[i], &v[i], &known);
    }
    for (size_t i = n; i-- > 0;) {
        const Scalar known = dot(lu[i], out, i + 1, n);
        blst_fr_sub(&out[i], &out[i], &known);
        blst_fr_mul(&out[i], &out[i], &inverse_diagonal[i]);
    }
}

} // namespace

pfe_status pfe_from_integers(pfe_call *call, const pfe_array *out, const int64_t *values) {
    auto convert = [&](size_t i, Scalar &s) { s = from_integer(values[i]); };
    return each_element<Scalar>(call, CHEAP_GRAIN, convert, out);
}

pfe_status pfe_from_random(pfe_call *call, const pfe_array *out, const uint8_t *bytes) {
    const Scalar radix_cubed = times_radix(times_radix(from_integer(1)));
    auto convert = [&](size_t i, Scalar &s) {
        limb_t value[6];
        std::memcpy(value, bytes + sizeof value * i, sizeof value); // the build is little-endian
        s = reduce_384(value);
        mul_mont_sparse_256(&s, &s, &radix_cubed, BLS12_381_r, Q_N0);
    };
    return each_element<Scalar>(call, CHEAP_GRAIN / 4, convert, out);
}

pfe_status pfe_invert(pfe_call *call, const pfe_array *out, const pfe_array *s) {
    auto invert = [](size_t, Scalar &inverse, const Scalar &a) { blst_fr_inverse(&inverse, &a); };
    return each_element<Scalar, Scalar>(call, 256, invert, out, s);
}

pfe_status pfe_dot(pfe_call *call, const pfe_array *out, const pfe_array *s, const pfe_array *t) {
    const size_t n = columns(*s);
    auto work = [&](size_t i, Scalar &sum) {
        sum = dot(row_of<Scalar>(*s, i), row_of<Scalar>(*t, i), 0, n);
    };
    return each_element<Scalar>(call, CHEAP_GRAIN / (n + 8), work, out);
}

pfe_status pfe_basis_product(pfe_call *call, const pfe_array *out, const pfe_array *v,
                             const pfe_array *lu, const pfe_array *inverse_diagonal) {
    const size_t n = columns(*v);
    return parallel(call, rows(*v), CHEAP_GRAIN / (n * n + 16), [&](size_t begin, size_t end) {
        for (size_t r = begin; r < end; r++) {
            const Row<Scalar> result = row_of<Scalar>(*out, r), vector = row_of<Scalar>(*v, r);
            if (inverse_diagonal)
                solve(result, vector, {*lu, r}, row_of<Scalar>(*inverse_diagonal, r), n);
            else
                multiply(result, vector, {*lu, r}, n);
        }
    });
}
