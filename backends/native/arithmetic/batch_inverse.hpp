// Many inverses for the price of one, and three products each (Montgomery, 1987). Constant time.
#pragma once

#include "words.hpp"

namespace pfe {

/* Inverts values[0] to values[count - 1] in place. None may be zero.
 *
 * `products` is scratch for as many. Both are anything with an index. Ops has product(out, a, b)
 * and inverse(out, a), where out may be an operand.
 */
template <class Ops, class Values, class Products>
PFE_INLINE void invert_all(Values values, size_t count, Products products) {
    if (count == 0)
        return;
    products[0] = values[0];
    PFE_ROLLED
    for (size_t i = 1; i < count; i++)
        Ops::product(products[i], products[i - 1], values[i]);
    Ops::inverse(products[count - 1], products[count - 1]);
    PFE_ROLLED
    for (size_t i = count - 1; i > 0; i--) { // products[i] is now the inverse of what it was
        auto &inverse = products[i];
        const auto before = products[i - 1];
        Ops::product(products[i - 1], inverse, values[i]);
        Ops::product(values[i], inverse, before);
    }
    values[0] = products[0];
}

} // namespace pfe
