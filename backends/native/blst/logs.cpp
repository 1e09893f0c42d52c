// Discrete logs, in GT or in G1.
#include "batch/batch.hpp"

using namespace pfe;
using namespace pfe::batch;

pfe_status pfe_log_build(pfe_call *call, const pfe_log_table *table, const pfe_array *base,
                         const pfe_log_table *smaller) {
    return log_build(call, *table, *base, smaller);
}

pfe_status pfe_log_search(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array *values,
                          const pfe_array *base, const pfe_log_table *table, int64_t low,
                          int64_t high, int64_t skip) {
    return log_search(call, logs, found, *values, *base, *table, low, high, skip);
}

pfe_status pfe_log_each(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array *values,
                        const pfe_array *bases, int64_t low, int64_t high) {
    return log_each(call, logs, found, *values, *bases, low, high);
}
