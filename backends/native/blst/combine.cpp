// Sums weighted by small public integers: products with a matrix such as F or P.
#include "common/parallel.hpp"
#include "scalars.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

// Bit by bit, with the squarings shared.
void combine(GT &out, Row<GT> a, Row<int64_t> weights, size_t n) {
    out = one<GT>();
    for (unsigned bit = widest(weights, n); bit-- > 0;) {
        blst_fp12_cyclotomic_sqr(&out, &out);
        for (size_t i = 0; i < n; i++)
            if (magnitude(weights[i]) >> bit & 1) {
                GT factor = a[i];
                if (weights[i] < 0)
                    negate(factor);
                mul(out, out, factor);
            }
    }
}

// The weights are not in Montgomery form, which leaves the total a factor 2^256 short.
void combine(Scalar &out, Row<Scalar> a, Row<int64_t> weights, size_t n) {
    ProductSum by_sign[2];
    for (size_t i = 0; i < n; i++)
        by_sign[weights[i] < 0].add(a[i], {{magnitude(weights[i]), 0, 0, 0}});
    const Scalar positive = by_sign[0].total(), negative = by_sign[1].total();
    blst_fr_sub(&out, &positive, &negative);
    out = times_radix(out);
}

} // namespace

pfe_status pfe_combine(pfe_call *call, const pfe_array *out, const pfe_array *a,
                       const pfe_array *weights) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        if constexpr (is_point<T>) {
            return batch::combine(call, *out, *a, *weights);
        } else {
            const size_t n = columns(*a), terms = std::is_same_v<T, GT> ? 64 : CHEAP_GRAIN;
            auto work = [&](size_t r, T &sum) {
                combine(sum, row_of<T>(*a, r), row_of<int64_t>(*weights, r), n);
            };
            return each_element<T>(call, terms / (n + 8), work, out);
        }
    });
}
