// The table of baby steps, and the giant steps that go with it, for logs in GT and in G1.
#pragma once

#include "common/log_slots.hpp"
#include "common/parallel.hpp"

#include <algorithm>
#include <optional>

namespace pfe::batch {

class Table {
  public:
    explicit Table(const pfe_log_table &table)
        : slots_(static_cast<slots::Slot *>(table.slots)), count_(slots::count(table.size)) {}

    // Leaves only the entries of a smaller table, if there is one.
    pfe_status start(pfe_call *call, const pfe_log_table *smaller) {
        auto clear = [&](size_t begin, size_t end) { std::fill(slots_ + begin, slots_ + end, 0); };
        if (const pfe_status status = parallel(call, count_, 1 << 18, clear))
            return status;
        auto move = [&](size_t begin, size_t end) {
            for (size_t i = begin; i < end; i++)
                if (const slots::Slot entry = static_cast<const slots::Slot *>(smaller->slots)[i])
                    insert(entry);
        };
        return parallel(call, smaller ? slots::count(smaller->size) : 0, 1 << 16, move);
    }

    // Threads may insert at the same time.
    void insert(uint64_t entry) {
        for (size_t i = place(entry); !slots::claim(slots_[i], entry);)
            i = after(i);
    }

    void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[place(key)]); }

    // The first log that confirm(i) gives, among the entries i with this fingerprint.
    template <class Confirm>
    std::optional<int64_t> find(uint64_t key, Confirm confirm) const {
        for (size_t i = place(key); slots_[i] != 0; i = after(i))
            if (slots::matches(slots_[i], key))
                if (const auto log = confirm(slots::log_in(slots_[i])))
                    return log;
        return {};
    }

  private:
    size_t place(uint64_t key) const { return slots::place(key, count_); }
    size_t after(size_t i) const { return i + 1 == count_ ? 0 : i + 1; }

    slots::Slot *slots_;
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

} // namespace pfe::batch
