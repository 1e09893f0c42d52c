// Encodings, as docs/file-format.md gives them.
#include "common/parallel.hpp"
#include "scalars.hpp"

#include <mutex>

using namespace pfe;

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
    uint8_t modulus[48];
    for (size_t i = 0; i < 48; i++)
        modulus[47 - i] = uint8_t(BLS12_381_P[i / 8] >> (i % 8 * 8));
    for (size_t i = 0; i < 12; i++) {
        if (std::memcmp(bytes + 48 * i, modulus, 48) >= 0)
            return PFE_BAD_ENCODING;
        blst_fp_from_bendian(&coefficient(out, i), bytes + 48 * i);
    }
    return blst_fp12_in_group(&out) ? PFE_OK : PFE_OFF_SUBGROUP;
}

template <class Point>
pfe_status decode(Point &out, const uint8_t *bytes) {
    switch (Curve<Point>::uncompress(&out, bytes)) {
    case BLST_SUCCESS:
        return Curve<Point>::in_subgroup(&out) ? PFE_OK : PFE_OFF_SUBGROUP;
    case BLST_POINT_NOT_ON_CURVE:
        return PFE_OFF_CURVE;
    case BLST_POINT_NOT_IN_GROUP:
        return PFE_OFF_SUBGROUP;
    default:
        return PFE_BAD_ENCODING;
    }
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
    std::mutex lock;
    std::atomic<size_t> first_bad{SIZE_MAX};
    pfe_status fault = PFE_OK;
    const pfe_status status = with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        auto work = [&](size_t i, T &element) {
            if (i > first_bad)
                return;
            if (const pfe_status found = decode(element, bytes + i * ENCODED_SIZE<T>)) {
                const std::lock_guard<std::mutex> guard(lock);
                if (i < first_bad) {
                    first_bad = i;
                    fault = found;
                }
            }
        };
        return each_element<T>(call, std::is_same_v<T, Scalar> ? CHEAP_GRAIN : 8, work, out);
    });
    call->position = first_bad;
    return status != PFE_OK ? status : fault;
}
