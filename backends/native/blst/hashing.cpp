// Hashing to G1 and G2, by RFC 9380.
#include "common/parallel.hpp"
#include "elements.hpp"

using namespace pfe;
using namespace pfe::batch;

pfe_status pfe_hash(pfe_call *call, const pfe_array *out, const uint8_t *messages,
                    const size_t *starts, const uint8_t *domain, size_t domain_size) {
    auto to_g1 = [&](size_t i, G1 &result) {
        blst_p1 point;
        blst_hash_to_g1(&point, messages + starts[i], starts[i + 1] - starts[i], domain,
                        domain_size);
        blst_p1_to_affine(&result, &point);
    };
    auto to_g2 = [&](size_t i, G2 &result) {
        blst_p2 point;
        blst_hash_to_g2(&point, messages + starts[i], starts[i + 1] - starts[i], domain,
                        domain_size);
        blst_p2_to_affine(&result, &point);
    };
    if (out->kind == PFE_G1)
        return each_element<G1>(call, 4, to_g1, out);
    return each_element<G2>(call, 2, to_g2, out);
}
