// What the lanes ask of their host.
#include "host.hpp"

using namespace pfe;

void lanes::host::invert(void *elements, size_t count) {
    batch::Fp scratch[MOST_LANES];
    batch::invert_all(static_cast<batch::Fp *>(elements), count, scratch);
}

void lanes::host::invert_in_fp12(void *element) {
    batch::invert(*static_cast<batch::GT *>(element), *static_cast<batch::GT *>(element));
}
