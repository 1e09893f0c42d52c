/* Discrete logs in G1, by baby steps and giant steps. All of it is public.
 *
 * A point and its negative share their x, so a fingerprint taken from x serves both. That needs
 * affine points, so steps are taken a fan at a time, and share an inversion.
 */
#include "point_logs.hpp"

#include "common/parallel.hpp"
#include "fan.hpp"

namespace pfe::batch {
namespace {

constexpr size_t FETCHED_AHEAD = 16; // slots of the table

// Multiples of a point by numbers up to a bound, from its doublings.
class Base {
    using C = Curve<G1>;

  public:
    Base(const G1 &point, uint64_t most) {
        std::vector<C::Jacobian> doublings(bit_length(most) + 1);
        C::from_affine(&doublings[0], &point);
        for (size_t bit = 1; bit < doublings.size(); bit++)
            C::twice(&doublings[bit], &doublings[bit - 1]);
        doublings_ = to_affine<G1>(doublings);
    }

    G1 times(int64_t k) const { return to_affine<G1>({jacobian(k)})[0]; }

    bool has_log(const G1 &point, int64_t k) const {
        C::Jacobian rest = jacobian(-k);
        C::add_affine(&rest, &rest, &point);
        return when_equal(rest.z, Fp{});
    }

  private:
    // By the non-adjacent form, in which a third of the digits are not zero.
    C::Jacobian jacobian(int64_t k) const {
        C::Jacobian total{};
        for (size_t bit = 0; k != 0; bit++, k /= 2) {
            if (k % 2 == 0)
                continue;
            const int64_t digit = 2 - (k & 3);
            G1 term = doublings_[bit];
            if (digit < 0)
                negate(term);
            C::add_affine(&total, &total, &term);
            k -= digit;
        }
        return total;
    }

    std::vector<G1> doublings_;
};

struct PointSearch : Range {
    const Table &table;
    const Base &base;
    const pfe_array &values;
    int64_t *logs;
    uint8_t *found;

    // One value, on one side of zero. At a step it stands on sign·value - step·stride·base.
    struct Walker {
        size_t value;
        int64_t sign;
    };

    bool is_found(size_t value) const { return __atomic_load_n(&found[value], __ATOMIC_RELAXED); }

    void look_up(const Walker &walker, uint64_t fingerprint, int64_t step) const {
        auto confirm = [&](int64_t distance) -> std::optional<int64_t> {
            const int64_t middle = walker.sign * step * stride();
            for (const int64_t log : {middle + distance, middle - distance})
                if (holds(log) && base.has_log(element_of<G1>(values, walker.value), log))
                    return log;
            return {};
        };
        if (const auto log = table.find(fingerprint, confirm)) {
            __atomic_store_n(&logs[walker.value], *log, __ATOMIC_RELAXED);
            __atomic_store_n(&found[walker.value], 1, __ATOMIC_RELAXED);
        }
    }

    // Puts the walkers of the values in [begin, end) on a step, and looks that step up.
    void start(std::vector<Walker> &walkers, std::vector<G1> &points, size_t begin, size_t end,
               int64_t step) const {
        for (size_t value = begin; value < end; value++)
            for (const int64_t sign : {1, -1}) {
                if (is_found(value) || step >= steps_on(sign))
                    continue;
                walkers.push_back({value, sign});
                points.push_back(element_of<G1>(values, value));
                if (sign < 0)
                    negate(points.back());
            }
        if (step > 0) {
            const G1 offset = base.times(-step * stride());
            Adder<G1> adder(Fan::BATCH);
            for (G1 &point : points)
                adder.add_public(point, point, offset);
            adder.flush();
        }
        for (size_t w = 0; w < walkers.size(); w++)
            if (!is_found(walkers[w].value))
                look_up(walkers[w], fingerprint(points[w]), step);
    }

    // Keeps the walkers that have steps to take after this one, and before `last`.
    void keep_going(std::vector<Walker> &walkers, std::vector<G1> &points, int64_t step,
                    int64_t last) const {
        size_t kept = 0;
        for (size_t w = 0; w < walkers.size(); w++)
            if (!is_found(walkers[w].value) &&
                step + 1 < std::min(last, steps_on(walkers[w].sign))) {
                walkers[kept] = walkers[w];
                points[kept++] = points[w];
            }
        walkers.resize(kept);
        points.resize(kept);
    }

    // Takes the giant steps in [step, last), for the values in [begin, end). Returns how many.
    size_t run(size_t begin, size_t end, int64_t step, int64_t last) const {
        constexpr size_t USUAL_HALF = 16; // of a fan that repays the sum that moves its centre
        std::vector<Walker> walkers;
        std::vector<G1> centres;
        start(walkers, centres, begin, end, step);
        Fan fan(base.times(-stride()));
        size_t taken = 0, half = 0;
        keep_going(walkers, centres, step, last);
        while (!walkers.empty()) {
            const size_t before = half, widest = std::max(USUAL_HALF, Fan::BATCH / walkers.size());
            const int64_t left = std::min(last, steps()) - step - 1;
            const size_t modest = size_t(step / 4 + 1); // since most logs are near
            half = std::min({widest, modest, size_t(left / 2)});
            fan.move(centres, before + half + 1);
            const std::vector<uint64_t> &fingerprints = fan.around(centres, half);
            const size_t width = 2 * half + 1;
            for (size_t i = 0; i < fingerprints.size(); i++) {
                table.prefetch(fingerprints[smaller(i + FETCHED_AHEAD, fingerprints.size() - 1)]);
                look_up(walkers[i / width], fingerprints[i], step + 1 + int64_t(i % width));
            }
            step += width;
            taken += fingerprints.size();
            keep_going(walkers, centres, step, last);
        }
        return taken;
    }
};

// Inserts the logs in [begin, end).
void fill_with_points(Table &table, const G1 &base, const Base &multiples, size_t begin,
                      size_t end) {
    const size_t half = std::min(Fan::BATCH, (end - begin) / 8), width = 2 * half + 1;
    Fan fan(base);
    std::vector<G1> centre{multiples.times(int64_t(begin + half))};
    for (size_t first = begin; first < end; first += width) {
        const std::vector<uint64_t> &fingerprints = fan.around(centre, half);
        for (size_t i = 0; i < std::min(width, end - first); i++) {
            table.prefetch(fingerprints[std::min(i + FETCHED_AHEAD, width - 1)]);
            table.insert(slots::entry(fingerprints[i], first + i));
        }
        fan.move(centre, width);
    }
}

} // namespace

pfe_status build_with_points(pfe_call *call, const pfe_log_table &out, const pfe_array &base,
                             const pfe_log_table *smaller) {
    Table table(out);
    if (const pfe_status status = table.start(call, smaller))
        return status;
    const size_t known = smaller ? smaller->size + 1 : 0;
    const G1 &point = element_of<G1>(base, 0);
    const Base multiples(point, out.size);
    const size_t count = out.size + 1 - known;
    const size_t grain = fair_grain(call, count, 4096, 65536);
    return parallel(call, count, grain, [&](size_t begin, size_t end) {
        fill_with_points(table, point, multiples, known + begin, known + end);
    });
}

// A piece is a span of giant steps for a run of values. All the values' near spans come first.
pfe_status search_points(pfe_call *call, int64_t *logs, uint8_t *found, const pfe_array &values,
                         const pfe_array &base, const Table &table, Range range, int64_t skip) {
    constexpr int64_t PIECE_STEPS = 32768;
    const int64_t first = range.step_of(skip), steps = std::max(range.steps() - first, int64_t(0));
    const size_t count = elements(values);
    const size_t run = fair_grain(call, divide_up(count, 4), 4, 128); // runs take unequal times
    const size_t runs = divide_up(count, run);
    const int64_t span = PIECE_STEPS / std::clamp<size_t>(count, 1, run);
    const Base multiples(element_of<G1>(base, 0), range.steps() * range.stride());
    const PointSearch search{range, table, multiples, values, logs, found};
    return parallel(call, runs * divide_up(steps, span), 1, [&](size_t piece, size_t) {
        const size_t begin = piece % runs * run, end = std::min(count, begin + run);
        const int64_t start = first + int64_t(piece / runs) * span;
        for (size_t value = begin; value < end; value++)
            if (!search.is_found(value)) {
                const size_t taken = search.run(value, end, start, start + span);
                __atomic_fetch_add(&call->steps, taken, __ATOMIC_RELAXED);
                return;
            }
    });
}

} // namespace pfe::batch
