// The one long power in a square root, an element to each lane.
#pragma once

#include "field.hpp"

namespace pfe::lanes {

// By sliding windows of five bits.
template <class F>
void inverse_roots(void *values, size_t count) {
    constexpr int WINDOW = 5, BYTES = F::Curve::FIELD_BYTES;
    static constexpr auto exponent = F::modulus().halved().halved();
    for (size_t first = 0; first < count; first += F::Lane::COUNT) {
        const Places<F> at = places<F>(
            first, count, [&](size_t i) { return static_cast<char *>(values) + i * BYTES; });
        Fp<F> odd[1 << (WINDOW - 1)], power = one<Fp<F>>();
        load(odd[0], at);
        const Fp<F> step = squared(odd[0]);
        for (size_t i = 1; i < std::size(odd); i++)
            reduce(odd[i], wide(odd[i - 1], step));
        for (int left = 8 * BYTES - 2; left > 0;) {
            int width = exponent.bits(left - 1, 1) ? std::min(WINDOW, left) : 1;
            while (width > 1 && !exponent.bits(left - width, 1))
                width--;
            left -= width;
            for (int i = 0; i < width; i++)
                reduce(power, wide_square(power));
            if (const Word digit = exponent.bits(left, width))
                reduce(power, wide(power, odd[digit / 2]));
        }
        store(at, 0, power);
    }
}

} // namespace pfe::lanes
