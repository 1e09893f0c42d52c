/* Discrete logs in GT, by baby steps and giant steps.
 *
 * An element and its inverse share their first Fp6 half V, so one entry serves ±i, and along a walk
 * by g, V(i + 1) = 2·V(g)·V(i) - V(i - 1). A word of V is the fingerprint.
 */
#include "common/log_slots.hpp"
#include "dispatch.hpp"

#include <vector>

using namespace pfe;

namespace {

using slots::Slot;
constexpr size_t STEP_COST = 18, START_COST = 2000;

// One table for all values, or with a stride, one for each.
struct Tables {
    Slot *memory;
    size_t count, stride;

    PFE_SHARED Slot &at(size_t table, Slot key, size_t probe) const {
        return memory[table * stride + (slots::place(key, count) + probe) % count];
    }

    PFE_SHARED void insert(size_t table, Slot entry) const {
        for (size_t probe = 0; !slots::claim(at(table, entry, probe), entry);)
            probe++;
    }
};

template <class C>
PFE_OUTLINED GT<C> power(const GT<C> &base, int64_t exponent) {
    return public_multiple<GT<C>>(exponent < 0 ? base.conjugate() : base, magnitude(exponent));
}

template <class C>
class Walk {
  public:
    PFE_OUTLINED void start(const GT<C> &first, const GT<C> &step) {
        before_ = first.c0 * step.c0 - (first.c1 * step.c1).times_v(); // of first/step
        current_ = first.c0;
        factor_ = step.c0 + step.c0;
    }

    PFE_SHARED Slot key() const {
        const Word *words = current_.c0.c0.w;
        return NARROW ? Slot(words[1]) << 32 | words[0] : words[0];
    }

    PFE_OUTLINED void advance() {
        const Fp6<C> next = current_ * factor_ - before_;
        before_ = current_;
        current_ = next;
    }

  private:
    Fp6<C> before_, current_, factor_;
};

struct Rehash {
    Tables table;
    const Slot *old;
    PFE_SHARED void operator()(size_t i) const {
        if (old[i] != 0)
            table.insert(0, old[i]);
    }
};

// What the kernels know of a tile of values. `bases` has one element, or one for each value.
struct Targets {
    pfe_array values, bases;
    size_t first;
    int64_t *logs;
    uint8_t *found;

    template <class C>
    PFE_SHARED const GT<C> &base(size_t i) const {
        return element_of<GT<C>>(bases, elements(bases) == 1 ? 0 : first + i);
    }
};

// One thread for each span of the logs in [begin, end), for each table still needed.
template <class C>
struct BabySteps {
    Tables tables;
    Targets targets;
    size_t begin, end, span;

    PFE_SHARED size_t spans() const { return divide_up(end - begin, span); }
    PFE_SHARED void operator()(size_t i) const {
        const size_t table = i / spans(), start = begin + i % spans() * span;
        if (targets.found && targets.found[table])
            return;
        const GT<C> &base = targets.base<C>(table);
        Walk<C> walk;
        walk.start(power(base, int64_t(start)), base);
        for (size_t log = start; log < smaller(end, start + span); log++, walk.advance())
            tables.insert(table, slots::entry(walk.key(), log));
    }
};

// One thread for each value, side of zero and span of giant steps. Step j covers ±j·stride ± size,
// so no two threads of a launch find the same value, and none reads what another writes.
template <class C>
struct GiantSteps {
    Tables tables;
    Targets targets;
    const uint8_t *settled; // `found`, as it was before this launch
    int64_t size, low, high, first_step;
    size_t span, spans;

    PFE_SHARED int64_t step_of(int64_t distance) const {
        return (distance + size) / (2 * size + 1);
    }

    PFE_OUTLINED bool confirm(size_t value, int64_t log) const {
        const GT<C> &wanted = element_of<GT<C>>(targets.values, targets.first + value);
        if (log < low || log > high || !when_equal(power(targets.base<C>(value), log), wanted))
            return false;
        targets.logs[value] = log;
        targets.found[value] = 1;
        return true;
    }

    // Zero if there is none. Threads that run in step all come back from here before any confirms.
    PFE_OUTLINED Slot next_match(Walk<C> &walk, size_t value, int64_t &step, int64_t end,
                                 size_t &probe) const {
        for (; step < end; step++, probe = 0, walk.advance())
            while (const Slot slot = tables.at(value, walk.key(), probe++))
                if (slots::matches(slot, walk.key()))
                    return slot;
        return 0;
    }

    // Apart, so that a GPU gives its temporaries the same stack as confirm's.
    PFE_OUTLINED void begin(Walk<C> &walk, size_t value, int64_t stride, int64_t step) const {
        const GT<C> giant = power(targets.base<C>(value), -stride);
        GT<C> first = power(giant, step);
        first = first * element_of<GT<C>>(targets.values, targets.first + value);
        walk.start(first, giant);
    }

    PFE_SHARED void operator()(size_t i) const {
        const size_t value = i / (2 * spans);
        const int64_t sign = i / spans % 2 ? -1 : 1, stride = sign * (2 * size + 1);
        int64_t step = first_step + int64_t(i % spans * span);
        const int64_t end = smaller(step + span, step_of(sign > 0 ? high : -low) + 1);
        step += step == 0 && sign < 0; // the other side takes the middle
        if (settled[value] || step >= end)
            return;
        Walk<C> walk;
        begin(walk, value, stride, step);
        for (size_t probe = 0; const Slot slot = next_match(walk, value, step, end, probe);) {
            const int64_t distance = slots::log_in(slot);
            if (confirm(value, step * stride + distance) ||
                confirm(value, step * stride - distance))
                return;
        }
    }
};

// Steps for one thread: long enough to repay its start, and short enough to fill the engine.
size_t span_for(pfe_call *call, size_t steps) {
    return std::clamp<size_t>(steps / width(call), 64, 2048);
}

template <class C>
void build(pfe_call *call, const Tables &tables, size_t count, const Targets &targets, size_t begin,
           size_t end) {
    const BabySteps<C> kernel{tables, targets, begin, end, span_for(call, count * (end - begin))};
    launch(call, count * kernel.spans(), START_COST + kernel.span * STEP_COST, kernel);
}

// The results for a tile of values, on the engine and on the host.
class Results {
  public:
    Results(pfe_call *call, int64_t *logs, uint8_t *found, size_t count)
        : call_(call), host_logs_(logs), host_found_(found), count_(count),
          logs_(call, logs, count), found_(call, found, count), settled_(count) {}

    size_t pending() const { return std::count(host_found_, host_found_ + count_, 0); }

    Targets targets(const pfe_array &values, const pfe_array &bases, size_t first) const {
        return {values, bases, first, logs_.get(), found_.get()};
    }

    // In waves that each fill the engine, until every value is found or the range is covered.
    template <class C>
    void search(const Tables &tables, const Targets &targets, int64_t size, int64_t low,
                int64_t high, int64_t skip) {
        GiantSteps<C> kernel{tables, targets, settled_.get(), size, low, high, 0, 0, 0};
        const int64_t end = kernel.step_of(std::max(-low, high)) + 1;
        for (kernel.first_step = kernel.step_of(skip); kernel.first_step < end && pending() > 0;) {
            const size_t left = end - kernel.first_step, sides = 2 * pending();
            kernel.span = span_for(call_, sides * left);
            kernel.spans = std::min(divide_up(left, kernel.span), divide_up(width(call_), sides));
            upload(call_, settled_.get(), host_found_, count_);
            launch(call_, 2 * count_ * kernel.spans, START_COST + kernel.span * STEP_COST, kernel);
            download(call_, host_found_, found_.get(), count_);
            call_->steps += 2 * pending() * std::min(left, kernel.span * kernel.spans);
            kernel.first_step += kernel.span * kernel.spans;
        }
        download(call_, host_logs_, logs_.get(), count_ * sizeof(int64_t));
    }

  private:
    pfe_call *call_;
    int64_t *host_logs_;
    uint8_t *host_found_;
    size_t count_;
    Buffer<int64_t> logs_;
    Buffer<uint8_t> found_, settled_;
};

Tables shared(const pfe_log_table &table) {
    return {static_cast<Slot *>(table.slots), slots::count(table.size), 0};
}

} // namespace

pfe_status pfe_log_build(pfe_call *call, const pfe_log_table *table, const pfe_array *base,
                         const pfe_log_table *smaller) {
    PFE_HAND_OVER(call->curve, true, log_build(call, *table, *base, smaller));
    return with_curve(call, [&](auto curve) {
        clear(call, table->slots, pfe_log_table_size(table->size));
        if (smaller)
            launch(call, slots::count(smaller->size), 1,
                   Rehash{shared(*table), shared(*smaller).memory});
        build<decltype(curve)>(call, shared(*table), 1, {{}, *base, 0, nullptr, nullptr},
                               smaller ? smaller->size + 1 : 0, table->size + 1);
    });
}

pfe_status pfe_log_search(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array *values,
                          const pfe_array *base, const pfe_log_table *table, int64_t low,
                          int64_t high, int64_t skip) {
    PFE_HAND_OVER(call->curve, true,
                  log_search(call, logs, found, *values, *base, *table, low, high, skip));
    return with_curve(call, [&](auto curve) {
        in_tiles(call, elements(*values), sizeof(int64_t) + 2, [&](size_t first, size_t count) {
            Results results(call, logs + first, found + first, count);
            results.search<decltype(curve)>(shared(*table), results.targets(*values, *base, first),
                                            table->size, low, high, skip);
            for (size_t i = first; i < first + count; i++) // about what the successful walks took
                if (found[i] && int64_t(magnitude(logs[i])) >= skip)
                    call->steps += (magnitude(logs[i]) - skip) / table->size;
        });
    });
}

// Each round has tables four times the size of the last, and reaches sixteen times as far.
pfe_status pfe_log_each(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array *values,
                        const pfe_array *bases, int64_t low, int64_t high) {
    PFE_HAND_OVER(call->curve, true, log_each(call, logs, found, *values, *bases, low, high));
    return with_curve(call, [&](auto curve) {
        using C = decltype(curve);
        for (int64_t size = 32, skip = 0; skip <= std::max(-low, high); size *= 4) {
            const int64_t reach = size * size;
            in_tiles(call, elements(*values), pfe_log_table_size(size),
                     [&](size_t first, size_t count) {
                         if (std::count(found + first, found + first + count, 0) == 0)
                             return;
                         Results results(call, logs + first, found + first, count);
                         const Buffer<Slot> memory(count * slots::count(size));
                         const Tables tables{memory.get(), slots::count(size), slots::count(size)};
                         const Targets targets = results.targets(*values, *bases, first);
                         clear(call, memory.get(), count * pfe_log_table_size(size));
                         build<C>(call, tables, count, targets, 0, size + 1);
                         results.search<C>(tables, targets, size, std::max(low, -reach),
                                           std::min(high, reach), skip);
                     });
            skip = reach + 1;
        }
    });
}
