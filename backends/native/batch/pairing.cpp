// Products of pairings in lanes. Each product is cut into runs, and each run takes a lane.
#include "arithmetic/merging.hpp"
#include "common/parallel.hpp"
#include "host.hpp"

namespace pfe::batch {
namespace {

constexpr size_t LONGEST_RUN = 128; // pairs, whose state then stays in cache
constexpr size_t SHARED_SLOTS = 64; // short runs go together, up to this many pairs a lane

// The count that ends soonest on `width` lanes. Costs are in tenths of what a fresh pair in every
// lane takes.
size_t runs_for(size_t width, size_t products, size_t pairs, size_t pair_cost) {
    constexpr size_t SQUARINGS = 5;
    constexpr double JOINING = 0.07;
    auto cost = [&](size_t runs) {
        return divide_up(products * runs, width) *
                   (divide_up(pairs, runs) * pair_cost + SQUARINGS) +
               JOINING * products * runs;
    };
    const size_t least = std::max<size_t>(divide_up(pairs, LONGEST_RUN), 1);
    size_t best = least;
    for (size_t runs = least + 1; runs < least + width; runs++)
        if (cost(runs) < cost(best))
            best = runs;
    return best;
}

Form pairing_form(const pfe_array &q) {
    return q.form == MERGED || q.form == LINES ? Form(q.form) : PLAIN;
}

// One product's terms, whose pairs are dealt out to `runs` runs.
struct Terms {
    const pfe_array *p, *q;
    size_t count, runs;

    // Each run gets its share of each form, since a bundle waits for its longest list of each.
    void fill(lanes::Run &run, size_t product, size_t number) const {
        fill(run.fresh, PLAIN, product, number);
        fill(run.with_lines, LINES, product, number);
        fill(run.merged, MERGED, product, number);
    }

    // A pair with the identity is left out.
    void fill(std::vector<lanes::Operands> &list, Form form, size_t product, size_t number) const {
        size_t pairs = 0;
        for (size_t t = 0; t < count; t++)
            pairs += pairing_form(q[t]) == form ? columns(p[t]) : 0;
        const size_t first = pairs * number / runs, last = pairs * (number + 1) / runs;
        const size_t size = table_size(PFE_G2, form);
        for (size_t t = 0, start = 0; start < last; t++) {
            if (pairing_form(q[t]) != form)
                continue;
            const Row<G1> left = row_of<G1>(p[t], product);
            const Row<G2> right = row_of<G2>(q[t], product);
            const size_t end = start + columns(p[t]);
            for (size_t i = std::max(first, start); i < std::min(last, end); i++) {
                const G1 &a = left[i - start];
                const G2 &b = right[i - start];
                const size_t offset = size * (&b - static_cast<const G2 *>(q[t].data));
                if (!is_identity(a) && !is_identity(b))
                    list.push_back({&a, &b, static_cast<const char *>(q[t].tables) + offset});
            }
            start = end;
        }
    }
};

// For runs of one product that have only merged pairs. They then need one chain of squarings, which
// is faster on the host. The first run gets the value of all.
void run_by_blocks(const lanes::Kernels &kernels, const std::vector<lanes::Run> &runs, GT *values) {
    GT blocks[BLOCKS<Parameters>.size()];
    kernels.block_products(blocks, runs.data(), runs.size());
    std::fill_n(values, runs.size(), one<GT>());
    GT &f = values[0] = blocks[0];
    for (size_t b = 1; b < std::size(blocks); b++) {
        for (size_t i = 0; i < BLOCK_DOUBLINGS; i++)
            sqr(f, f);
        mul(f, f, blocks[b]);
    }
}

void finish(GT *values, size_t count) {
    const size_t spare = count % lanes::chosen->count;
    const size_t in_lanes = spare < LEAST_FOR_LANES ? count - spare : count;
    lanes::chosen->for_count(in_lanes).final_exponentiations(values, in_lanes);
    std::for_each(values + in_lanes, values + count, finish_pairing);
}

} // namespace

pfe_status pair(pfe_call *call, const pfe_array &out, const pfe_array *p, const pfe_array *q,
                size_t terms) {
    const size_t products = elements(out);
    size_t pairs = 0, cost = 0;
    bool by_blocks = products == 1;
    for (size_t t = 0; t < terms; t++) {
        pairs += columns(p[t]);
        by_blocks &= q[t].form == MERGED;
        cost += columns(p[t]) * (q[t].form == MERGED ? 3 : q[t].form == LINES ? 6 : 10);
    }
    if (products == 0)
        return PFE_OK;
    const lanes::Kernels &kernels =
        lanes::chosen->for_count(divide_up(products * pairs, call->threads));
    const size_t width = kernels.count;
    const size_t runs = runs_for(width * call->threads, products, pairs, pairs ? cost / pairs : 0);
    const std::unique_ptr<GT[]> values(new (std::nothrow) GT[products * runs]);
    if (!values)
        return PFE_NO_MEMORY;

    // Neighbouring lanes take the same run of different products, in an order that shares tables.
    const size_t inner = terms && q->stride[2] != 0 ? q->shape[2] : 1, outer = products / inner;
    auto product_at = [&](size_t i) { return i % outer * inner + i / outer; };
    const size_t bundles = divide_up(products * runs, width);
    const size_t together = std::max<size_t>(1, SHARED_SLOTS / (divide_up(pairs, runs) + 1));
    const size_t grain = width * fair_grain(call, bundles, 1, together);
    const Terms dealt{p, q, terms, runs};
    const pfe_status status = parallel(call, products * runs, grain, [&](size_t begin, size_t end) {
        std::vector<lanes::Run> piece(end - begin);
        for (size_t i = begin; i < end; i++) {
            piece[i - begin].value = &values[i];
            dealt.fill(piece[i - begin], product_at(i % products), i / products);
        }
        by_blocks ? run_by_blocks(kernels, piece, &values[begin])
                  : kernels.miller(piece.data(), piece.size());
    });
    if (status != PFE_OK)
        return status;

    return parallel(
        call, products, fair_grain(call, products, 1, width), [&](size_t begin, size_t end) {
            for (size_t i = begin; i < end; i++)
                for (size_t run = 1; run < runs; run++)
                    if (const GT &value = values[run * products + i]; !is_identity(value))
                        mul(values[i], values[i], value);
            finish(&values[begin], end - begin);
            for (size_t i = begin; i < end; i++)
                element_of<GT>(out, product_at(i)) = values[i];
        });
}

pfe_status prepare_pairing(pfe_call *call, const pfe_array &a) {
    const size_t width = lanes::chosen->count, size = table_size(PFE_G2, a.form);
    const size_t grain = width * fair_grain(call, divide_up(elements(a), width), 2, 16);
    return parallel(call, elements(a), grain, [&](size_t begin, size_t end) {
        std::vector<lanes::Preparation> points; // the identity needs no table
        for (size_t i = begin; i < end; i++)
            if (const G2 &point = element_of<G2>(a, i); !is_identity(point))
                points.push_back({&point, static_cast<char *>(a.tables) +
                                              size * (&point - static_cast<const G2 *>(a.data))});
        lanes::chosen->prepare(points.data(), points.size(), a.form == MERGED);
    });
}

} // namespace pfe::batch
