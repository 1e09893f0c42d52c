/* What a lane is. avx2.hpp is the model for another.
 *
 * A lane has a Vector of COUNT 64-bit words, with the operators of an unsigned word, a count of
 * REGISTERS, and a Bound. Its functions are all, pin, when_zero, permute, gather and scatter.
 *
 * For short_limbs.hpp it also has multiply and multiply_low. For long_limbs.hpp it has
 * signed_shift, and add_low and add_high. Those multiply the low 52 bits of two words, and add the
 * low or the high 52 bits of the product to a third.
 */
#pragma once

#include <cstdint>

namespace pfe::lanes {

// The bound of a lane that proves nothing.
struct NoBound {
    static NoBound unit() { return {}; }
    static NoBound either(NoBound, NoBound) { return {}; }
    void require(int) const {}
    NoBound operator+(NoBound) const { return {}; }
    NoBound operator-(NoBound) const { return {}; }
    NoBound operator-() const { return {}; }
    NoBound operator*(NoBound) const { return {}; }
    NoBound operator*(uint64_t) const { return {}; }
};

} // namespace pfe::lanes
