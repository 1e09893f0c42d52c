// The portable backend's fields, exported for ctypes. Elements are plain little-endian numbers.
#include "arithmetic/tower.hpp"

#include <cstring>

using namespace pfe;

namespace {

template <class F, class Prime>
void operate(char *out, const char *in) {
    constexpr size_t PARTS = sizeof(F) / sizeof(Prime);
    F operands[2];
    for (size_t i = 0; i < 2 * PARTS; i++) {
        typename Prime::Plain plain;
        std::memcpy(&plain, in + i * sizeof plain, sizeof plain);
        reinterpret_cast<Prime *>(operands)[i] = Prime::from_plain(plain);
    }
    const F &a = operands[0], &b = operands[1];
    F results[5] = {a * b, a.squared(), a.inverse()};
    if constexpr (PARTS == 12) {
        results[3] = a.frobenius();
        results[4] = a.conjugate();
    } else {
        results[3] = a + b;
        results[4] = a - b;
    }
    for (size_t i = 0; i < 5 * PARTS; i++) {
        const auto plain = reinterpret_cast<Prime *>(results)[i].plain();
        std::memcpy(out + i * sizeof plain, &plain, sizeof plain);
    }
}

template <class C>
void operate_on(int degree, char *out, const char *in) {
    (degree == 0   ? operate<Scalar<C>, Scalar<C>>
     : degree == 1 ? operate<Fp<C>, Fp<C>>
     : degree == 2 ? operate<Fp2<C>, Fp<C>>
                   : operate<Fp12<C>, Fp<C>>)(out, in);
}

} // namespace

// Degree 0 stands for the scalars.
extern "C" void field_operations(int is_bn, int degree, char *out, const char *in) {
    (is_bn ? operate_on<Bn254> : operate_on<Bls12381>)(degree, out, in);
}
