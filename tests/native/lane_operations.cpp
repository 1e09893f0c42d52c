// The functions of a form of limbs, exported for ctypes. LANE_FILE, LANE, LIMBS and CURVE say
// which.
#include LANE_FILE
#include "lanes/long_limbs.hpp"
#include "lanes/short_limbs.hpp"

#include <cstring>

using namespace pfe;
using namespace pfe::lanes;

extern "C" void lane_operations(void *out, const void *in) {
    using F = LIMBS<CURVE, LANE>;
    struct {
        F::Limbs a, b, c, d;
        F::Columns t;
        F::Words words;
    } x;
    struct {
        F::Columns product, sum, square, re, im;
        F::Limbs reduced, tidied, loaded;
        F::Words stored;
    } y;
    std::memcpy(&x, in, sizeof x);
    F::multiply(y.product, x.a, x.b);
    std::memcpy(y.sum, x.t, sizeof x.t);
    F::multiply_add(y.sum, x.a, x.b);
    F::square(y.square, x.c);
    F::multiply(y.re, x.c, x.c);
    F::finish_complex(y.re, y.im, x.t, x.c, x.d, x.d, x.c);
    F::reduce(y.reduced, x.t);
    F::tidy(y.tidied, x.a);
    F::from_words(y.loaded, x.words);
    F::to_words(y.stored, y.tidied);
    std::memcpy(out, &y, sizeof y);
}
