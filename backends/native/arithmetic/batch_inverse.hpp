// Many inverses for the price of one, and three products each (Montgomery, 1987). Constant time.
#pragma once

#include "words.hpp"

#include <type_traits>

namespace pfe {

/* Inverts values[0] to values[count - 1] in place. None may be zero.
 *
 * `products` is scratch for as many. Both are anything with an index. Ops has product(out, a, b)
 * and inverse(out, a).
 */
template <class Ops, class Values, class Products>
PFE_INLINE void invert_all(Values values, size_t count, Products products) {
    if (count == 0)
        return;
    products[0] = values[0];
    PFE_ROLLED
    for (size_t i = 1; i < count; i++)
        Ops::product(products[i], products[i - 1], values[i]);
    std::remove_reference_t<decltype(values[0])> inverse[2]; // of products[i], at i mod 2
    Ops::inverse(inverse[(count - 1) % 2], products[count - 1]);
    PFE_ROLLED
    for (size_t i = count - 1; i > 0; i--) {
        Ops::product(inverse[(i - 1) % 2], inverse[i % 2], values[i]);
        Ops::product(values[i], inverse[i % 2], products[i - 1]);
    }
    values[0] = inverse[0];
}

} // namespace pfe
