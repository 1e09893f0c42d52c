// The functions of lanes/limbs.hpp, exported for ctypes. LANE_FILE and LANE name the lane.
#include LANE_FILE
#include "lanes/limbs.hpp"

#include <cstring>

using namespace pfe;
using namespace pfe::lanes;

namespace {

template <class C>
void operate(void *out, const void *in) {
    using F = LimbField<C, LANE>;
    struct {
        typename F::Limbs a, b, c, d;
        typename F::Columns t;
        typename F::Words words;
    } x;
    struct {
        typename F::Columns product, sum, square, re, im;
        typename F::Limbs reduced, tidied, loaded;
        typename F::Words stored;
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

} // namespace

extern "C" void lane_operations(int is_bn, void *out, const void *in) {
    (is_bn ? operate<Bn254> : operate<Bls12381>)(out, in);
}
