/* What the lanes offer to batch/, and what they ask of it.
 *
 * Elements are in the hosts' form: Montgomery's, in 64-bit words, laid out as in arithmetic/. Each
 * library has lanes for one curve. Only those of PointKernels take secrets, and constant time.
 */
#pragma once

#include "common/interface.hpp"

#include <vector>

namespace pfe::lanes {

// out = a + b, for affine points. Unless `complete`, a ≠ ±b and neither is the identity.
struct Sum {
    void *out;
    const void *a, *b;
    bool complete;
};

// A public point or a table of them, and 256 secret bits as in batch/signed_bits.hpp.
struct Multiple {
    const void *points, *bits;
};

constexpr size_t RUNG_BITS = 4, DOT_WINDOW = 5;
// Into how many parts batch/endomorphisms.hpp cuts a scalar.
template <class C>
constexpr size_t G1_PARTS = C::IS_BN ? 1 : 2;
template <class C>
constexpr size_t G2_PARTS = C::IS_BN ? 2 : 4;

// For one of G1 and G2.
struct PointKernels {
    // `out` may be a sum's own a, but no sum may read what another writes.
    void (*add)(const Sum *sums, size_t count);
    // For batch/ladder.cpp. For each multiple, `out` gets two points whose sum it is.
    void (*ladders)(void *out, const Multiple *multiples, size_t count, size_t parts, size_t rungs);
    // For batch/short_dot.cpp. There are `length` columns of `count` multiples, which fill every
    // lane. Each of the `count` sums is doubled as it climbs, and takes in one from each column.
    void (*shared_ladders)(void *sums, const Multiple *multiples, size_t count, size_t length,
                           size_t parts, size_t rungs);
    // For batch/dot.cpp. `sums` has, lane after lane, a point for each window, to which the entries
    // are added. The multiples fill every lane.
    void (*window_sums)(void *sums, const Multiple *multiples, size_t count, size_t windows);
};

// Points of G1 and G2, neither the identity, and the table of q if it has one.
struct Operands {
    const void *p, *q, *table;
};

// Pairs that share one Miller value, by the form of their tables.
struct Run {
    void *value;
    std::vector<Operands> fresh, with_lines, merged;
};

// A point of G2, not the identity, and where its table goes.
struct Preparation {
    const void *q;
    void *table;
};

// Points of G1 with p ≠ ±q, neither the identity, and where the fingerprints of p + q and p - q go.
struct Sides {
    const void *p, *q;
    uint64_t *of_sum, *of_difference;
};

struct Kernels {
    const char *name;
    size_t count;            // of lanes
    const Kernels *narrower; // or null. It reads and makes the same tables.
    size_t lines_size, merged_size;

    PointKernels g1, g2;
    void (*prepare)(const Preparation *points, size_t count, bool merging);
    // The values are comparable only after the final exponentiation, which also gives z its sign.
    void (*miller)(const Run *runs, size_t count);
    // For each block of arithmetic/merging.hpp, its product over the merged pairs of all the runs.
    void (*block_products)(void *values, const Run *runs, size_t count);
    void (*final_exponentiations)(void *values, size_t count);
    // Squares the four coefficients of one compressed element, so many times. BLS12-381 only.
    void (*square_compressed)(void *element, size_t times);
    // Raises elements of Fp to the power (p - 3)/4.
    void (*inverse_roots)(void *values, size_t count);
    // Takes the recurrence of batch/walk.hpp through `count` more terms, a multiple of six times
    // the lanes. `terms` has the last six for each lane, oldest first, and `factors` three of Fp2.
    void (*walk)(uint64_t *fingerprints, size_t count, void *terms, const void *factors);
    void (*both_sides)(const Sides *pairs, size_t count);

    // Idle lanes are not free.
    const Kernels &for_count(size_t items) const {
        return narrower && items <= narrower->count ? *narrower : *this;
    }
};

// The widest that the processor has and PFE_LANES allows, as the library is loaded, or else null.
// It never changes, since tables made with lanes have a form of their own.
extern const Kernels *const chosen;
// Whether this processor is faster an element at a time: to add and decode points, and for fresh
// pairs and logs in GT. Neither is so if PFE_LANES is set.
extern const bool host_points_faster, host_tower_faster;
extern const Kernels AVX2, AVX512, IFMA;

namespace host {
constexpr size_t MOST_LANES = 8;
void invert(void *elements, size_t count); // in Fp, none zero, at most MOST_LANES
void invert_in_fp12(void *element);
} // namespace host

} // namespace pfe::lanes
