// Tables for elements that will be used again.
#include "forms.hpp"

#include "lanes/kernels.hpp"

using namespace pfe;
using namespace pfe::batch;

size_t pfe_table_size(pfe_curve, pfe_kind kind, int form) { return table_size(kind, form); }

int pfe_choose_form(pfe_curve, pfe_kind kind, pfe_purpose purpose, size_t points, size_t uses,
                    size_t budget) {
    return choose_form(kind, purpose, points, uses, budget);
}

pfe_status pfe_prepare(pfe_call *call, const pfe_array *a) {
    if (!has_multiples(*a))
        return lanes::chosen ? prepare_pairing(call, *a) : prepare_without_lanes(call, *a);
    return a->kind == PFE_GT ? prepare_target_multiples(call, *a) : prepare_multiples(call, *a);
}
