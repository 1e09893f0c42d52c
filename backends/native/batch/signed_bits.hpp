/* A secret scalar as a sum in which every power has the sign plus or minus, and none is left out.
 *
 * If the powers add up to `total`, and those at the set bits of b add up to (k + total)/2, then k
 * is the powers at the set bits less the others. Constant time.
 */
#pragma once

#include "arithmetic/field.hpp"
#include "host.hpp"

namespace pfe::batch {

// Our own arithmetic, which has the layout of either host's.
using OwnScalar = pfe::Scalar<Parameters>;

template <class To, class From>
To same_bytes(const From &a) {
    static_assert(sizeof(To) == sizeof(From));
    To out;
    std::memcpy(&out, &a, sizeof out);
    return out;
}

// (k + total)/2, below the order.
inline Number<4> halfway(const Scalar &k, const OwnScalar &total) {
    constexpr Number<4> half = OwnScalar::modulus() - OwnScalar::modulus().halved();
    return ((same_bytes<OwnScalar>(k) + total) * OwnScalar::raw(half)).words();
}

} // namespace pfe::batch
