// Encodings, as docs/file-format.md gives them.
#include "batch/decoding.hpp"
#include "scalars.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

// A compressed point is its x alone.
template <class T>
constexpr size_t ENCODED_SIZE = is_point<T> ? sizeof(T) / 2 : sizeof(T);

// The coefficient of wⁱvʲuᵏ has index 6i + 2j + k.
template <class Value>
auto &coefficient(Value &a, size_t index) {
    return a.fp6[index / 6].fp2[index % 6 / 2].fp[index % 2];
}

void encode(uint8_t *out, const Scalar &a) {
    blst_scalar plain;
    blst_scalar_from_fr(&plain, &a);
    blst_bendian_from_scalar(out, &plain);
    wipe(&plain, sizeof plain);
}

void encode(uint8_t *out, const GT &a) {
    for (size_t i = 0; i < 12; i++)
        blst_bendian_from_fp(out + 48 * i, &coefficient(a, i));
}

template <class Point>
void encode(uint8_t *out, const Point &a) {
    Curve<Point>::compress(out, &a);
}

pfe_status decode(Scalar &out, const uint8_t *bytes) {
    blst_scalar plain;
    blst_scalar_from_bendian(&plain, bytes);
    const bool canonical = blst_scalar_fr_check(&plain);
    blst_fr_from_scalar(&out, &plain);
    wipe(&plain, sizeof plain);
    return canonical ? PFE_OK : PFE_BAD_ENCODING;
}

pfe_status decode(GT &out, const uint8_t *bytes) {
    for (size_t i = 0; i < 12; i++)
        if (!read_coordinate(coefficient(out, i), bytes + 48 * i))
            return PFE_BAD_ENCODING;
    return blst_fp12_in_group(&out) ? PFE_OK : PFE_OFF_SUBGROUP;
}

} // namespace

pfe_status pfe_encode(pfe_call *call, uint8_t *out, const pfe_array *a) {
    return with_kind(a->kind, [&](auto kind) {
        using T = decltype(kind);
        auto work = [&](size_t i, const T &element) { encode(out + i * ENCODED_SIZE<T>, element); };
        return each_element<T>(call, 2048, work, a);
    });
}

pfe_status pfe_decode(pfe_call *call, const pfe_array *out, const uint8_t *bytes) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        if constexpr (is_point<T>) {
            return batch::decode(call, *out, bytes);
        } else {
            auto work = [&](size_t i, size_t end, pfe_status &fault) {
                for (Cursor<T> cursor(*out, i); i < end; i++)
                    if ((fault = decode(cursor.next(), bytes + i * ENCODED_SIZE<T>)))
                        break;
                return i;
            };
            const size_t grain = std::is_same_v<T, Scalar> ? CHEAP_GRAIN : 8;
            return decode_in_pieces(call, elements(*out), grain, work);
        }
    });
}

pfe_status pfe_hints(pfe_call *call, uint8_t *out, const pfe_array *a) {
    auto work = [&](size_t i, const G1 &point) {
        blst_bendian_from_fp(out + i * ENCODED_SIZE<G1>, &point.y);
    };
    return each_element<G1>(call, 2048, work, a);
}

pfe_status pfe_decode_with_hints(pfe_call *call, const pfe_array *out, const uint8_t *bytes,
                                 const uint8_t *hints) {
    return batch::decode(call, *out, bytes, hints);
}
