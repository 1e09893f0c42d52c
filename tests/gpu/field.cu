// One product and one sum in the field of BLS12-381, as functions whose machine code can be
// counted.
#include "arithmetic/field.hpp"

using F = pfe::Fp<pfe::Bls12381>;

__device__ __noinline__ F sum(F a, F b) { return a + b; }
__global__ void both(F *values) { values[0] = sum(values[1], values[2]) * values[3]; }
