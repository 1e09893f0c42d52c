// Products of pairings without lanes. A product's pairs share each squaring and the final
// exponentiation.
#include "common/parallel.hpp"
#include "final_exponentiation.hpp"
#include "forms.hpp"
#include "merged.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

constexpr size_t LONGEST_RUN = 256;     // pairs in one Miller loop, whose state then stays in cache
constexpr size_t SHORTEST_RUN = 4;      // worth a thread, and a set of squarings, of its own
constexpr size_t SHARED_PAIRS = 128;    // short runs go together, up to this many pairs
constexpr size_t LEAST_IN_LANES = 4;    // pairs in all
constexpr size_t LEAST_FOR_AFFINE = 10; // below this an inversion a step costs more than it saves

template <class T>
void prefetch(const T *first, size_t count) {
    const char *bytes = reinterpret_cast<const char *>(first);
    for (size_t i = 0; i < count * sizeof(T); i += 64)
        __builtin_prefetch(bytes + i);
}

// Miller loops that advance side by side, so that their unprepared points share each inversion.
class MillerLoops {
  public:
    // Adds e(p, q) to f. The pairs of one f must come together.
    void add(Fp12 &f, const G1 &p, const pfe_array &q, ptrdiff_t number) {
        const G2 &point = static_cast<const G2 *>(q.data)[number];
        if (is_identity(p) || is_identity(point))
            return;
        if (values_.empty() || values_.back() != &f)
            values_.push_back(&f);
        if (q.form == MERGED)
            merged_.push_back({&f, static_cast<const Merged *>(q.tables) + number, Monomials(p)});
        else if (q.form == LINES)
            stored_.push_back({&f, &p, &point, static_cast<const Lines *>(q.tables) + number, {}});
        else
            fresh_.push_back({&f, &p, &point, nullptr, {}});
    }

    // Each f must be 1 before this.
    void run() {
        const bool all_fresh = merged_.empty() && stored_.empty();
        if (all_fresh && fresh_.size() < LEAST_FOR_AFFINE)
            return run_projective();
        normalise(fresh_);
        normalise(stored_);
        std::vector<const G2 *> points;
        for (const LinePair &pair : fresh_)
            points.push_back(pair.q);
        Stepper stepper(std::move(points));

        const Block *block = BLOCKS<Bls12381>.data();
        for (size_t step = 0; step < STEP_COUNT; step++) {
            if (step > 0 && !adds(step))
                for (Fp12 *f : values_)
                    blst_fp12_sqr(f, f);
            stepper.begin_step(step);
            for (size_t i = 0; i < fresh_.size(); i++) {
                Line line;
                stepper.advance(i, line);
                multiply_by_line(*fresh_[i].f, line, fresh_[i].at);
            }
            for (size_t i = 0; i < stored_.size(); i++) {
                if (i + 1 < stored_.size())
                    prefetch(&(*stored_[i + 1].lines)[step], 1);
                multiply_by_line(*stored_[i].f, (*stored_[i].lines)[step], stored_[i].at);
            }
            if (step + 1 == block->end)
                multiply_by_block(*block++);
        }
        for (Fp12 *f : values_)
            blst_fp12_conjugate(f); // z is negative
    }

  private:
    struct LinePair {
        Fp12 *f;
        const G1 *p;
        const G2 *q;
        const Lines *lines;
        LinePoint at;
    };
    struct MergedPair {
        Fp12 *f;
        const Merged *table;
        Monomials at;
    };

    static void normalise(std::vector<LinePair> &pairs) {
        std::vector<Fp> inverses, scratch(2 * pairs.size());
        for (const LinePair &pair : pairs)
            inverses.push_back(pair.p->y);
        invert_all(inverses.data(), inverses.size(), scratch.data());
        for (size_t i = 0; i < pairs.size(); i++) {
            LinePoint &at = pairs[i].at;
            at.inverse_y = inverses[i];
            mul(at.minus_x_over_y, pairs[i].p->x, inverses[i]);
            negate_if(1, at.minus_x_over_y);
        }
    }

    void multiply_by_block(const Block &block) {
        for (size_t i = 0; i < merged_.size(); i++) {
            Fp12 value;
            evaluate(value, *merged_[i].table, block, merged_[i].at);
            if (i + 1 < merged_.size())
                prefetch(&(*merged_[i + 1].table)[block.first], block.weight);
            mul(*merged_[i].f, *merged_[i].f, value);
        }
    }

    // blst's own loop, which needs at least one pair, and none with the identity.
    void run_projective() {
        for (Fp12 *f : values_) {
            const G1 *p[LEAST_FOR_AFFINE];
            const G2 *q[LEAST_FOR_AFFINE];
            size_t count = 0;
            for (const LinePair &pair : fresh_)
                if (pair.f == f) {
                    p[count] = pair.p;
                    q[count++] = pair.q;
                }
            blst_miller_loop_n(f, q, p, count);
        }
    }

    std::vector<Fp12 *> values_;
    std::vector<LinePair> fresh_, stored_;
    std::vector<MergedPair> merged_;
};

// Adds pairs [first, last) of one product, counted through its terms, to f.
void add_run(MillerLoops &loops, Fp12 &f, const pfe_array *p, const pfe_array *q, size_t product,
             size_t first, size_t last) {
    for (size_t start = 0; start < last; start += columns(*p), p++, q++)
        for (size_t i = std::max(first, start); i < std::min(last, start + columns(*p)); i++)
            loops.add(f, row_of<G1>(*p, product)[i - start], *q, position(*q, product, i - start));
}

} // namespace

void pfe::batch::finish_pairing(GT &value) {
    GT miller = value;
    negate(miller); // z is negative
    final_exponentiation(value, miller);
}

pfe_status pfe_pair(pfe_call *call, const pfe_array *out, const pfe_array *p, const pfe_array *q,
                    size_t terms) {
    const size_t products = elements(*out);
    size_t pairs = 0;
    bool prepared = false;
    for (size_t t = 0; t < terms; t++) {
        pairs += columns(p[t]);
        prepared |= q[t].form == LINES || q[t].form == MERGED;
    }
    const bool repays_lanes = products * pairs >= LEAST_IN_LANES && !lanes::host_tower_faster;
    if (lanes::chosen && (prepared || repays_lanes))
        return pair(call, *out, p, q, terms);
    if (products == 0)
        return PFE_OK;

    // A product is cut into runs if it is long, or if there are too few to keep the threads busy.
    const size_t to_share = std::min(divide_up(call->threads, products), pairs / SHORTEST_RUN);
    const size_t runs = std::max({divide_up(pairs, LONGEST_RUN), to_share, size_t(1)});
    const std::unique_ptr<Fp12[]> values(new (std::nothrow) Fp12[products * runs]);
    if (!values)
        return PFE_NO_MEMORY;

    const size_t together = std::max<size_t>(1, SHARED_PAIRS * runs / (pairs + 1));
    const size_t grain = fair_grain(call, products * runs, 1, together);
    const pfe_status status = parallel(call, products * runs, grain, [&](size_t begin, size_t end) {
        MillerLoops loops;
        for (size_t i = begin; i < end; i++) {
            const size_t run = i % runs;
            values[i] = one<Fp12>();
            add_run(loops, values[i], p, q, i / runs, pairs * run / runs, pairs * (run + 1) / runs);
        }
        loops.run();
    });
    if (status != PFE_OK)
        return status;

    auto finish = [&](size_t product, GT &result) {
        Fp12 *f = &values[product * runs];
        for (size_t run = 1; run < runs; run++)
            mul(f[0], f[0], f[run]);
        final_exponentiation(result, *f);
    };
    return each_element<GT>(call, 1, finish, out);
}
