/* The CPU's fast methods, for whole calls. They are as the functions of pfe.h with these names.
 *
 * They are compiled once for each host: see host.hpp.
 */
#pragma once

#include "common/forms.hpp"
#include "common/interface.hpp"

namespace pfe::batch {

constexpr int MOST_WINDOW = 8;

inline bool has_multiples(const pfe_array &a) { return a.form >= LEAST_WINDOW; }

size_t table_size(pfe_kind kind, int form);
int choose_form(pfe_kind kind, pfe_purpose purpose, size_t points, size_t uses, size_t budget);

// For points of G1 and G2. Those to multiply have tables of multiples.
pfe_status add(pfe_call *call, const pfe_array &out, const pfe_array &a, const pfe_array &b);
pfe_status prepare_multiples(pfe_call *call, const pfe_array &points);
pfe_status multiply(pfe_call *call, const pfe_array &out, const pfe_array &a, const pfe_array &s);
pfe_status combine(pfe_call *call, const pfe_array &out, const pfe_array &a,
                   const pfe_array &weights);
pfe_status decode(pfe_call *call, const pfe_array &out, const uint8_t *bytes,
                  const uint8_t *hints = nullptr);

// Whether there are lanes, and so many multiples on one thread repay the ladder's inversions.
bool repays_ladder(pfe_kind kind, size_t multiples);

// These four need lanes.
pfe_status multiply_by_ladder(pfe_call *call, const pfe_array &out, const pfe_array &a,
                              const pfe_array &s);
pfe_status sum_short_rows(pfe_call *call, const pfe_array &out, const pfe_array &s,
                          const pfe_array &a, const pfe_array &start);
pfe_status prepare_pairing(pfe_call *call, const pfe_array &points);
pfe_status pair(pfe_call *call, const pfe_array &out, const pfe_array *p, const pfe_array *q,
                size_t terms);

// In GT. The first two also take G1.
pfe_status log_build(pfe_call *call, const pfe_log_table &table, const pfe_array &base,
                     const pfe_log_table *smaller);
pfe_status log_search(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array &values,
                      const pfe_array &base, const pfe_log_table &table, int64_t low, int64_t high,
                      int64_t skip);
pfe_status log_each(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array &values,
                    const pfe_array &bases, int64_t low, int64_t high);

} // namespace pfe::batch
