// Chooses how to prepare points, from how often they will be used and how much room there is.
#include "arithmetic/merging.hpp"
#include "host.hpp"

namespace pfe::batch {
namespace {

// Where each form starts to repay the time that it takes to make.
constexpr size_t USES_FOR_LINES = 2, USES_FOR_MERGED = 12;
constexpr size_t USES_FOR_WINDOW[] = {0, 0, 0, 3, 6, 24, 128, 768, 2048};
constexpr size_t USES_TO_BEAT_LADDER = 16;

// Every multiplication reads a point's whole table. Wide windows pay only while all of the tables
// stay in cache.
constexpr int MOST_UNCACHED_WINDOW = 5;
constexpr size_t CACHE_BYTES = 2 << 20;

} // namespace

size_t table_size(pfe_kind kind, int form) {
    switch (form) {
    case PLAIN:
        return 0;
    case LINES:
        return lanes::chosen ? lanes::chosen->lines_size
                             : 2 * STEPS<Parameters>.size() * sizeof(Fp2);
    case MERGED:
        return lanes::chosen ? lanes::chosen->merged_size : MERGED_TERMS<Parameters> * sizeof(Fp2);
    default:
        return Windows{size_t(form)}.points() * (kind == PFE_GT   ? sizeof(GT)
                                                 : kind == PFE_G2 ? sizeof(G2)
                                                                  : sizeof(G1));
    }
}

int choose_form(pfe_kind kind, pfe_purpose purpose, size_t points, size_t uses, size_t budget) {
    auto fits = [&](int form, size_t room) { return points <= room / table_size(kind, form); };
    if (purpose == PFE_FOR_PAIRING && kind == PFE_G2) {
        if (uses >= USES_FOR_MERGED && fits(MERGED, budget))
            return MERGED;
        if (uses >= USES_FOR_LINES && fits(LINES, budget))
            return LINES;
    } else if (purpose == PFE_FOR_MULTIPLES && kind != PFE_SCALAR) {
        if (uses < USES_TO_BEAT_LADDER && repays_ladder(kind, points))
            return PLAIN;
        for (int bits = MOST_WINDOW; bits >= LEAST_WINDOW; bits--)
            if (uses >= USES_FOR_WINDOW[bits] && fits(bits, budget) &&
                (bits <= MOST_UNCACHED_WINDOW || fits(bits, CACHE_BYTES)))
                return bits;
    }
    return PLAIN;
}

} // namespace pfe::batch
