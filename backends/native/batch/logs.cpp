// Discrete logs in GT, by baby steps and giant steps.
#include "common/parallel.hpp"
#include "log_table.hpp"
#include "point_logs.hpp"
#include "walk.hpp"

namespace pfe::batch {
namespace {

// Calls work(i, fingerprint) until it returns true. Slots are fetched a few steps ahead.
template <class Work>
void visit(const Table &table, Walk &walk, size_t steps, Work work) {
    constexpr size_t AHEAD = 32;
    for (size_t done = 0; done < steps; done += AHEAD) {
        uint64_t keys[AHEAD];
        const size_t count = std::min(AHEAD, steps - done);
        for (size_t i = 0; i < count; i++)
            table.prefetch(keys[i] = walk.next());
        for (size_t i = 0; i < count; i++)
            if (work(done + i, keys[i]))
                return;
    }
}

// Inserts the next fingerprints of the walk, as the logs in [begin, end).
void fill(Table &table, Walk &walk, size_t begin, size_t end) {
    visit(table, walk, end - begin, [&](size_t i, uint64_t key) {
        table.insert(slots::entry(key, begin + i));
        return false;
    });
}

struct Search : Range {
    const Table &table;
    const GT &base;

    // The log of value, if it is centre ± an entry with this fingerprint.
    std::optional<int64_t> find(uint64_t key, int64_t centre, const GT &value) const {
        return table.find(key, [&](int64_t distance) -> std::optional<int64_t> {
            GT rest = power(base, -centre), baby = power(base, distance);
            mul(rest, rest, value);
            for (const int64_t log : {centre + distance, centre - distance}) {
                if (when_equal(baby, rest))
                    return log;
                negate(baby);
            }
            return {};
        });
    }

    // Takes the giant steps in [first, last), on both sides of zero by turns, unless is_needless().
    template <class Needless>
    std::optional<int64_t> run(const GT &value, int64_t first, int64_t last, size_t &taken,
                               Needless is_needless) const {
        constexpr int64_t TURN = 256;
        std::optional<int64_t> log;
        if (first == 0) {
            log = find(fingerprint(value), 0, value);
            first = 1;
        }
        std::optional<Walk> walks[2];
        last = std::min(last, steps());
        for (int64_t step = first; step < last && !log && !is_needless(); step += TURN)
            for (const int64_t sign : {1, -1}) {
                const int64_t end = std::min({step + TURN, last, steps_on(sign)});
                if (log || step >= end)
                    continue;
                std::optional<Walk> &walk = walks[sign < 0];
                if (!walk) {
                    const GT giant = power(base, -sign * stride());
                    GT start = power(giant, first);
                    mul(start, start, value);
                    walk.emplace(start, giant);
                }
                visit(table, *walk, end - step, [&](size_t i, uint64_t key) {
                    log = find(key, sign * (step + int64_t(i)) * stride(), value);
                    taken++;
                    return log.has_value();
                });
            }
        return log && holds(*log) ? log : std::nullopt;
    }
};

// With a table of its own, doubled until the log turns up. Small logs stay cheap that way.
std::optional<int64_t> search_alone(const GT &value, const GT &base, int64_t low, int64_t high) {
    constexpr int64_t FIRST_SIZE = 32;
    int64_t last_size = FIRST_SIZE;
    while (last_size * last_size < std::max(-low, high))
        last_size *= 2;
    std::vector<uint64_t> memory(slots::count(last_size));
    Table table({memory.data(), size_t(last_size)});
    Walk babies(one<GT>(), base);
    size_t taken = 0;
    for (int64_t size = FIRST_SIZE, filled = 0, skip = 0; size <= last_size; size *= 2) {
        fill(table, babies, filled, size + 1);
        const int64_t reach = size * size;
        const Search search{{size, std::max(low, -reach), std::min(high, reach)}, table, base};
        if (const auto log = search.run(value, search.step_of(skip), search.steps(), taken,
                                        [] { return false; }))
            return log;
        filled = size + 1;
        skip = reach;
    }
    return {};
}

} // namespace

pfe_status log_build(pfe_call *call, const pfe_log_table &out, const pfe_array &base,
                     const pfe_log_table *smaller) {
    if (base.kind == PFE_G1)
        return build_with_points(call, out, base, smaller);
    Table table(out);
    if (const pfe_status status = table.start(call, smaller))
        return status;
    const size_t known = smaller ? smaller->size + 1 : 0;
    const GT &g = element_of<GT>(base, 0);
    const size_t count = out.size + 1 - known;
    return parallel(call, count, fair_grain(call, count, 4096, 65536),
                    [&](size_t begin, size_t end) {
                        Walk walk(power(g, known + begin), g);
                        fill(table, walk, known + begin, known + end);
                    });
}

pfe_status log_search(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array &values,
                      const pfe_array &base, const pfe_log_table &entries, int64_t low,
                      int64_t high, int64_t skip) {
    if (base.kind == PFE_G1)
        return search_points(call, logs, found, values, base, Table(entries),
                             {int64_t(entries.size), low, high}, skip);
    // A piece is a span of giant steps for one value. All the values' near spans come first.
    // Starting one costs several hundred steps, so they are long if no threads need share a value.
    const size_t count = elements(values);
    const int64_t span = count >= 2 * size_t(call->threads) ? 65536 : 4096;
    const Table table(entries);
    const Range range{int64_t(entries.size), low, high};
    const Search search{range, table, element_of<GT>(base, 0)};
    const int64_t first = search.step_of(skip),
                  steps = std::max(search.steps() - first, int64_t(0));
    const size_t grain = 2048 / (steps + 64);
    return parallel(call, count * divide_up(steps, span), grain, [&](size_t begin, size_t end) {
        size_t taken = 0;
        for (size_t piece = begin; piece < end; piece++) {
            const size_t i = piece % count;
            auto is_found = [&] { return __atomic_load_n(&found[i], __ATOMIC_RELAXED) != 0; };
            if (is_found())
                continue;
            const int64_t start = first + int64_t(piece / count) * span;
            if (const auto log =
                    search.run(element_of<GT>(values, i), start, start + span, taken, is_found)) {
                __atomic_store_n(&logs[i], *log, __ATOMIC_RELAXED);
                __atomic_store_n(&found[i], 1, __ATOMIC_RELAXED);
            }
        }
        __atomic_fetch_add(&call->steps, taken, __ATOMIC_RELAXED);
    });
}

pfe_status log_each(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array &values,
                    const pfe_array &bases, int64_t low, int64_t high) {
    auto work = [&](size_t i, const GT &value, const GT &base) {
        if (found[i])
            return;
        if (const auto log = search_alone(value, base, low, high)) {
            logs[i] = *log;
            found[i] = 1;
        }
    };
    return each_element<GT, GT>(call, 2, work, &values, &bases);
}

} // namespace pfe::batch
