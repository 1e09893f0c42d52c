// Discrete logs in G1.
#pragma once

#include "log_table.hpp"

namespace pfe::batch {

// As log_build and log_search in batch.hpp, which call these.
pfe_status build_with_points(pfe_call *call, const pfe_log_table &table, const pfe_array &base,
                             const pfe_log_table *smaller);
pfe_status search_points(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array &values,
                         const pfe_array &base, const Table &table, Range range, int64_t skip);

} // namespace pfe::batch
