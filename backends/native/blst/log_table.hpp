// The table of baby steps, and the giant steps that go with it, for logs in GT and in G1.
#pragma once

#include "common/interface.hpp"

#include <algorithm>
#include <optional>

namespace pfe {

// An open-addressed table, at most half full. A slot holds 39 bits of the fingerprint of base^i,
// and i + 1. The fingerprint also gives the slot's place, so a table can grow from a smaller one.
class Table {
  public:
    explicit Table(const pfe_log_table &table)
        : slots_(static_cast<uint64_t *>(table.slots)), count_(slot_count(table.size)) {}

    static size_t slot_count(size_t size) { return 2 * size + 2; }
    static uint64_t entry(uint64_t key, size_t log) { return (key & ~LOG_MASK) | (log + 1); }

    // Threads may insert at the same time.
    void insert(uint64_t entry) {
        for (size_t i = place(entry);; i = after(i)) {
            uint64_t empty = 0;
            if (__atomic_compare_exchange_n(&slots_[i], &empty, entry, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED))
                return;
        }
    }

    void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[place(key)]); }

    // The first log that confirm(i) gives, among the entries i with this fingerprint.
    template <class Confirm>
    std::optional<int64_t> find(uint64_t key, Confirm confirm) const {
        for (size_t i = place(key); slots_[i] != 0; i = after(i))
            if (((slots_[i] ^ key) & ~LOG_MASK) == 0)
                if (const auto log = confirm(int64_t(slots_[i] & LOG_MASK) - 1))
                    return log;
        return {};
    }

  private:
    static constexpr uint64_t LOG_MASK = (1 << 25) - 1;

    size_t place(uint64_t key) const { return (key >> 32) * count_ >> 32; }
    size_t after(size_t i) const { return i + 1 == count_ ? 0 : i + 1; }

    uint64_t *slots_;
    size_t count_;
};

// A search of [low, high] with a table of logs up to `size`. Giant step j covers ±j·stride ± size.
struct Range {
    int64_t size, low, high;

    int64_t stride() const { return 2 * size + 1; }
    int64_t step_of(int64_t distance) const { return (distance + size) / stride(); }
    int64_t steps_on(int64_t sign) const { return step_of(sign > 0 ? high : -low) + 1; }
    int64_t steps() const { return std::max(steps_on(1), steps_on(-1)); }
    bool holds(int64_t log) const { return low <= log && log <= high; }
};

// In G1. They are as pfe_log_build, for the logs from `known` on, and as pfe_log_search.
pfe_status fill_with_points(pfe_call *call, const pfe_log_table &table, const pfe_array &base,
                            size_t known);
pfe_status search_points(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array &values,
                         const pfe_array &base, const Table &table, Range range, int64_t skip);

} // namespace pfe
