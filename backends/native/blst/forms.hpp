// The tables that only this backend makes.
#pragma once

#include "batch/batch.hpp"

namespace pfe::batch {

pfe_status prepare_target_multiples(pfe_call *call, const pfe_array &a);
pfe_status prepare_without_lanes(pfe_call *call, const pfe_array &points); // for pairing

} // namespace pfe::batch
