// Arrays to bytes, and back.
#include "arithmetic/encoding.hpp"
#include "dispatch.hpp"

#include <vector>

using namespace pfe;

namespace {

template <class T>
struct Encode {
    uint8_t *bytes;
    pfe_array a;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        encode(bytes + i * ENCODED_SIZE<T>, element_of<T>(a, first + i));
    }
};

template <class T>
struct Decode {
    pfe_array out;
    const uint8_t *bytes;
    uint8_t *statuses;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        statuses[i] = decode(element_of<T>(out, first + i), bytes + i * ENCODED_SIZE<T>);
    }
};

} // namespace

pfe_status pfe_encode(pfe_call *call, uint8_t *out, const pfe_array *a) {
    return with_kind(call, a->kind, [&](auto kind) {
        using T = decltype(kind);
        in_tiles(call, elements(*a), ENCODED_SIZE<T>, [&](size_t first, size_t count) {
            const Buffer<uint8_t> bytes(count * ENCODED_SIZE<T>);
            launch(call, count, SUM_COST<T>, Encode<T>{bytes.get(), *a, first});
            download(call, out + first * ENCODED_SIZE<T>, bytes.get(), count * ENCODED_SIZE<T>);
        });
    });
}

pfe_status pfe_decode(pfe_call *call, const pfe_array *out, const uint8_t *bytes) {
    PFE_HAND_OVER(call->curve, are_points(out->kind), decode(call, *out, bytes));
    return with_kind(call, out->kind, [&](auto kind) {
        using T = decltype(kind);
        in_tiles(call, elements(*out), ENCODED_SIZE<T> + 1, [&](size_t first, size_t count) {
            const Buffer<uint8_t> in(call, bytes + first * ENCODED_SIZE<T>,
                                     count * ENCODED_SIZE<T>);
            const Buffer<uint8_t> statuses(count);
            launch(call, count, is_scalar<T> ? 2 : 150 * SUM_COST<T>,
                   Decode<T>{*out, in.get(), statuses.get(), first});
            std::vector<uint8_t> found(count);
            download(call, found.data(), statuses.get(), count);
            for (size_t i = 0; i < count; i++)
                if (found[i] != PFE_OK) {
                    call->position = first + i;
                    throw Failure{pfe_status(found[i])};
                }
        });
    });
}
