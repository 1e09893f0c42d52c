// For libFuzzer: whatever a decoder accepts must encode to the same bytes, and obey the group law.
// The first byte chooses the curve and the kind, and the rest are flipped in the generator's
// encoding.
#include "common/interface.hpp"

#include <cstdlib>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
#ifdef PFE_TESTING_blst
    const pfe_curve curve = PFE_BLS12_381;
#else
    const pfe_curve curve = pfe_curve(data[0] >> 2 & 1);
#endif
    pfe_call call = {curve, 1, 0, 0, 0, {}};
    const pfe_kind kind = pfe_kind(data[0] & 3);
    auto make = [&](pfe_kind of) {
        return pfe_array{
            of, pfe_allocate(pfe_element_size(curve, of), 0), 0, {1, 1, 1, 1}, {}, 0, nullptr};
    };
    const pfe_array a = make(kind), b = make(kind), c = make(kind), scalar = make(PFE_SCALAR);
    const bool is_point = kind == PFE_G1 || kind == PFE_G2;
    std::vector<uint8_t> bytes(pfe_element_size(curve, kind) / (is_point ? 2 : 1)), again(bytes);
    pfe_generator(&call, &a);
    pfe_encode(&call, bytes.data(), &a);
    for (size_t i = 1; i < size && i <= bytes.size(); i++)
        bytes[i - 1] ^= data[i];

    if (pfe_decode(&call, &a, bytes.data()) == PFE_OK) {
        const int64_t minus_two = -2;
        uint8_t vanishes = 0;
        pfe_encode(&call, again.data(), &a);
        pfe_from_integers(&call, &scalar, &minus_two);
        pfe_multiply(&call, &b, &a, &scalar);
        pfe_add(&call, &c, &b, &a);
        pfe_add(&call, &b, &c, &a);
        pfe_is_identity(&call, &vanishes, &b);
        if (again != bytes || !vanishes)
            std::abort();
    }
    for (const pfe_array &array : {a, b, c, scalar})
        pfe_release(array.data);
    return 0;
}
