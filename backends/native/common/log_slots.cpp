#include "log_slots.hpp"

size_t pfe_log_table_size(size_t size) {
    return pfe::slots::count(size) * sizeof(pfe::slots::Slot);
}
