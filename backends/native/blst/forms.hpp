// The forms in which points are prepared, and the kernels that fill their tables.
#pragma once

#include "common/interface.hpp"

namespace pfe {

// A form from LEAST_WINDOW to MOST_WINDOW is a table of multiples, with windows of that many bits.
enum Form : int { PLAIN = 0, LINES = 1, MERGED = 2, LEAST_WINDOW = 3, MOST_WINDOW = 8 };

inline bool has_multiples(const pfe_array &a) { return a.form >= LEAST_WINDOW; }

// Window i of a point P holds the odd multiples d·2^(bits·i)·P, for 0 < d < 2^bits.
struct Windows {
    size_t bits, scalar_bits = 255;
    size_t count() const { return divide_up(scalar_bits, bits); }
    size_t entries() const { return size_t(1) << (bits - 1); }
    size_t points() const { return count() * entries(); }
};

pfe_status prepare_multiples(pfe_call *call, const pfe_array &points);
pfe_status prepare_pairing(pfe_call *call, const pfe_array &points);

} // namespace pfe
