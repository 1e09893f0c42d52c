/* Discrete logs in G1, by baby steps and giant steps. All of it is public.
 *
 * A point and its negative share their x, so a fingerprint taken from x serves both. That needs
 * affine points, so many steps are taken at once and share an inversion.
 */
#include "point_logs.hpp"

#include "batch/affine.hpp"
#include "common/parallel.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

using C = Curve<G1>;
constexpr size_t BATCH = 256; // steps that share an inversion

// Multiples of a point by numbers up to a bound, from its doublings.
class Base {
  public:
    Base(const G1 &point, uint64_t most) {
        std::vector<C::Jacobian> doublings(bit_length(most) + 1);
        C::from_affine(&doublings[0], &point);
        for (size_t bit = 1; bit < doublings.size(); bit++)
            C::twice(&doublings[bit], &doublings[bit - 1]);
        doublings_ = to_affine<G1>(doublings);
    }

    G1 times(int64_t k) const { return to_affine<G1>({jacobian(k)})[0]; }

    // k or -k, if the point is that multiple.
    std::optional<int64_t> confirm(const G1 &point, int64_t k) const {
        C::Jacobian multiple = jacobian(k), wanted;
        C::from_affine(&wanted, &point);
        for (const int64_t log : {k, -k}) {
            if (blst_p1_is_equal(&multiple, &wanted))
                return log;
            blst_p1_cneg(&multiple, true);
        }
        return {};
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

// Takes several steps at once from each of several points.
class Strider {
  public:
    explicit Strider(const G1 &step) : multiples_{step}, adder_(BATCH) {}

    Adder<G1> &adder() { return adder_; }

    // Makes steps of up to `count` times the length possible. Nothing may be queued.
    void reach(size_t count) {
        for (size_t known; (known = multiples_.size()) < count; adder_.flush()) {
            multiples_.resize(2 * known);
            for (size_t i = 0; i < known; i++)
                adder_.add_public(multiples_[known + i], multiples_[i], multiples_[known - 1]);
        }
    }

    // Queues out[k] = from + (k + 1)·step, for k < count.
    void queue(G1 *out, const G1 &from, size_t count) {
        for (size_t k = 0; k < count; k++)
            adder_.add_public(out[k], from, multiples_[k]);
    }

  private:
    std::vector<G1> multiples_;
    Adder<G1> adder_;
};

struct Search : Range {
    const Table &table;
    const Base &base;
    const pfe_array &values;
    int64_t *logs;
    uint8_t *found;

    // One value, on one side of zero. Those below zero walk with the value's negative.
    struct Walker {
        size_t value;
        int64_t sign;
        G1 point; // sign·value - step·stride·base, for the last step taken
    };

    bool is_found(size_t value) const { return __atomic_load_n(&found[value], __ATOMIC_RELAXED); }

    void look_up(const Walker &walker, const G1 &point, int64_t step) const {
        const auto rest = table.find(
            fingerprint(point), [&](int64_t distance) { return base.confirm(point, distance); });
        if (const int64_t log = walker.sign * (step * stride() + rest.value_or(0));
            rest && holds(log)) {
            __atomic_store_n(&logs[walker.value], log, __ATOMIC_RELAXED);
            __atomic_store_n(&found[walker.value], 1, __ATOMIC_RELAXED);
        }
    }

    std::vector<Walker> start(size_t begin, size_t end, int64_t step, Adder<G1> &adder) const {
        std::vector<Walker> walkers;
        for (size_t value = begin; value < end; value++)
            for (const int64_t sign : {1, -1}) {
                if (is_found(value) || step >= steps_on(sign))
                    continue;
                Walker &walker =
                    walkers.emplace_back(Walker{value, sign, element_of<G1>(values, value)});
                if (sign < 0)
                    negate(walker.point);
                if (step == 0 && sign > 0) // the middle, for both sides
                    look_up(walker, walker.point, 0);
            }
        if (step > 0) {
            const G1 offset = base.times(-step * stride());
            for (Walker &walker : walkers)
                adder.add_public(walker.point, walker.point, offset);
            adder.flush();
            for (const Walker &walker : walkers)
                look_up(walker, walker.point, step);
        }
        return walkers;
    }

    // Takes the giant steps in [step, last), for the values in [begin, end). Returns how many.
    size_t run(size_t begin, size_t end, int64_t step, int64_t last) const {
        Strider strider(base.times(-stride()));
        std::vector<Walker> walkers = start(begin, end, step, strider.adder());
        std::vector<G1> points;
        size_t taken = 0;
        for (size_t most = 4;; most *= 2) { // short strides first, since most logs are near
            auto ended = [&](const Walker &walker) {
                return is_found(walker.value) || step + 1 >= std::min(last, steps_on(walker.sign));
            };
            walkers.erase(std::remove_if(walkers.begin(), walkers.end(), ended), walkers.end());
            if (walkers.empty())
                return taken;
            most = std::min({most, divide_up(BATCH, walkers.size()), size_t(last - step - 1)});
            strider.reach(most);
            points.resize(walkers.size() * most);
            for (size_t w = 0; w < walkers.size(); w++)
                strider.queue(&points[w * most], walkers[w].point, most);
            strider.adder().flush();
            for (const G1 &point : points)
                table.prefetch(fingerprint(point));
            for (size_t i = 0; i < points.size(); i++)
                look_up(walkers[i / most], points[i], step + 1 + int64_t(i % most));
            for (size_t w = 0; w < walkers.size(); w++)
                walkers[w].point = points[(w + 1) * most - 1];
            step += most;
            taken += points.size();
        }
    }
};

} // namespace

pfe_status pfe::batch::build_with_points(pfe_call *call, const pfe_log_table &out,
                                         const pfe_array &base, const pfe_log_table *smaller) {
    Table table(out);
    if (const pfe_status status = table.start(call, smaller))
        return status;
    const size_t known = smaller ? smaller->size + 1 : 0;
    const G1 &point = element_of<G1>(base, 0);
    const Base multiples(point, out.size);
    return parallel(call, out.size + 1 - known, 8192, [&](size_t begin, size_t end) {
        Strider strider(point);
        strider.reach(std::min(BATCH, end - begin));
        G1 last = multiples.times(int64_t(known + begin) - 1), points[BATCH];
        for (size_t count; (count = std::min(BATCH, end - begin)) > 0; begin += count) {
            strider.queue(points, last, count);
            strider.adder().flush();
            for (size_t i = 0; i < count; i++)
                table.prefetch(fingerprint(points[i]));
            for (size_t i = 0; i < count; i++)
                table.insert(slots::entry(fingerprint(points[i]), known + begin + i));
            last = points[count - 1];
        }
    });
}

// A piece is a span of giant steps for a run of values. All the values' near spans come first.
pfe_status pfe::batch::search_points(pfe_call *call, int64_t *logs, uint8_t *found,
                                     const pfe_array &values, const pfe_array &base,
                                     const Table &table, Range range, int64_t skip) {
    constexpr int64_t PIECE_STEPS = 8192;
    const int64_t first = range.step_of(skip), steps = std::max(range.steps() - first, int64_t(0));
    const size_t count = elements(values), run = fair_grain(call, count, 32, BATCH / 2);
    const size_t runs = divide_up(count, run);
    const int64_t span = PIECE_STEPS / std::clamp<size_t>(count, 1, run);
    const Base multiples(element_of<G1>(base, 0), range.steps() * range.stride());
    const Search search{range, table, multiples, values, logs, found};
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
