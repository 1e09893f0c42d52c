// The forms of prepared points, as in a pfe_array.
#pragma once

namespace pfe {

// For pairing, a point's lines or its merged steps. From LEAST_WINDOW up, a table of multiples,
// with windows of that many bits.
enum Form : int { PLAIN = 0, LINES = 1, MERGED = 2, LEAST_WINDOW = 3 };

} // namespace pfe
