// The group law, element by element.
#include "common/parallel.hpp"
#include "scalars.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

template <class T>
T generator() {
    if constexpr (is_point<T>) {
        return *Curve<T>::generator();
    } else if constexpr (std::is_same_v<T, GT>) {
        GT value;
        blst_miller_loop(&value, Curve<G2>::generator(), Curve<G1>::generator());
        blst_final_exp(&value, &value);
        return value;
    } else {
        return from_integer(1);
    }
}

} // namespace

const char *pfe_lanes(pfe_curve) { return lanes::chosen ? lanes::chosen->name : nullptr; }

size_t pfe_element_size(pfe_curve, pfe_kind kind) {
    return with_kind(kind, [](auto element) { return sizeof element; });
}

pfe_status pfe_copy(pfe_call *call, const pfe_array *out, const pfe_array *a) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        auto copy = [](size_t, T &to, const T &from) { to = from; };
        return each_element<T, T>(call, CHEAP_GRAIN, copy, out, a);
    });
}

pfe_status pfe_is_identity(pfe_call *call, uint8_t *out, const pfe_array *a) {
    return with_kind(a->kind, [&](auto kind) {
        using T = decltype(kind);
        auto test = [&](size_t i, const T &element) { out[i] = is_identity(element) & 1; };
        return each_element<T>(call, CHEAP_GRAIN, test, a);
    });
}

pfe_status pfe_generator(pfe_call *call, const pfe_array *out) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        return each_element<T>(call, 1, [](size_t, T &to) { to = generator<T>(); }, out);
    });
}

pfe_status pfe_negate(pfe_call *call, const pfe_array *out, const pfe_array *a) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        auto work = [](size_t, T &to, const T &from) { negate(to = from); };
        return each_element<T, T>(call, CHEAP_GRAIN, work, out, a);
    });
}

pfe_status pfe_add(pfe_call *call, const pfe_array *out, const pfe_array *a, const pfe_array *b) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        if constexpr (is_point<T>) {
            return batch::add(call, *out, *a, *b);
        } else if constexpr (std::is_same_v<T, GT>) {
            auto work = [](size_t, T &sum, const T &x, const T &y) { mul(sum, x, y); };
            return each_element<T, T, T>(call, 128, work, out, a, b);
        } else {
            auto work = [](size_t, T &sum, const T &x, const T &y) { blst_fr_add(&sum, &x, &y); };
            return each_element<T, T, T>(call, CHEAP_GRAIN, work, out, a, b);
        }
    });
}
