/* Runs every function of the C interface that takes secrets, with the secrets marked undefined.
 * Under valgrind's memcheck, a branch or an address that depends on one is then an error.
 *
 *     test_blst (plain | adx) [branch | address]
 *     test_portable (bls12-381 | bn254) [branch | address]
 *
 * The last argument plants a leak, which memcheck must report.
 */
#include "common/interface.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <valgrind/memcheck.h>
#include <vector>

#ifdef PFE_TESTING_blst
extern "C" int __blst_platform_cap; // valgrind hides ADX from blst, but can run it
#endif

namespace {

pfe_call call = {PFE_BLS12_381, 2, 0, 0, 0, {}};

void require(bool condition, const char *what) {
    if (!condition) {
        std::fprintf(stderr, "failed: %s\n", what);
        std::exit(2);
    }
}

size_t bytes_of(const pfe_array &a) {
    return pfe::elements(a) * pfe_element_size(call.curve, a.kind);
}

pfe_array make(pfe_kind kind, size_t rows, size_t columns) {
    pfe_array a = {kind, nullptr, 0, {1, 1, rows, columns}, {0, 0, ptrdiff_t(columns), 1},
                   0,    nullptr};
    a.data = pfe_allocate(bytes_of(a), 1);
    return a;
}

// One row, repeated.
pfe_array repeated(pfe_array a, size_t rows) {
    a.shape[2] = rows;
    a.stride[2] = 0;
    return a;
}

// If memcheck lost track of the secrets on the way to a result, its silence would mean nothing.
void check(pfe_status status, const pfe_array &result, const char *what) {
    require(status == PFE_OK, what);
    std::vector<unsigned char> undefined(bytes_of(result));
    require(VALGRIND_GET_VBITS(result.data, undefined.data(), undefined.size()) == 1, "valgrind");
    require(std::any_of(undefined.begin(), undefined.end(), [](auto v) { return v; }), what);
}

pfe_array random_scalars(size_t rows, size_t columns, bool secret = true) {
    static std::mt19937 dice;
    std::vector<uint8_t> bytes(48 * rows * columns);
    std::generate(bytes.begin(), bytes.end(), [] { return uint8_t(dice()); });
    if (secret)
        VALGRIND_MAKE_MEM_UNDEFINED(bytes.data(), bytes.size());
    const pfe_array s = make(PFE_SCALAR, rows, columns);
    require(pfe_from_random(&call, &s, bytes.data()) == PFE_OK, "from_random");
    return s;
}

pfe_array plaintexts(size_t rows, size_t columns) {
    constexpr int64_t EDGES[] = {0, 1, -1, 2, -6, INT64_MAX, INT64_MIN};
    std::vector<int64_t> values(rows * columns);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = EDGES[i % std::size(EDGES)];
    VALGRIND_MAKE_MEM_UNDEFINED(values.data(), values.size() * sizeof(int64_t));
    pfe_array s = make(PFE_SCALAR, rows, columns);
    require(pfe_from_integers(&call, &s, values.data()) == PFE_OK, "from_integers");
    s.form = PFE_FITS_INT64;
    return s;
}

void scalar_algebra() {
    constexpr size_t N = 5;
    int64_t plaintext[N] = {0, 1, -1, INT64_MAX, INT64_MIN}, weights[N] = {3, -3, 0, 1, INT64_MIN};
    VALGRIND_MAKE_MEM_UNDEFINED(plaintext, sizeof plaintext);
    const pfe_array x = make(PFE_SCALAR, 1, N), out = make(PFE_SCALAR, 1, N);
    const pfe_array s = random_scalars(1, N), lu = random_scalars(N, N);
    const pfe_array sum = make(PFE_SCALAR, 1, 1);
    const pfe_array matrix = {PFE_INTEGER, weights, 0, {1, 1, 1, N}, {0, 0, 0, 1}, 0, nullptr};
    check(pfe_from_integers(&call, &x, plaintext), x, "from_integers");
    check(pfe_copy(&call, &out, &x), out, "copy");
    check(pfe_add(&call, &out, &x, &s), out, "add");
    check(pfe_negate(&call, &out, &x), out, "negate");
    check(pfe_multiply(&call, &out, &x, &s), out, "multiply");
    check(pfe_invert(&call, &out, &s), out, "invert");
    check(pfe_dot(&call, &sum, &x, &s), sum, "dot");
    check(pfe_combine(&call, &sum, &s, &matrix), sum, "combine");
    check(pfe_basis_product(&call, &out, &x, &lu, nullptr), out, "basis");
    check(pfe_basis_product(&call, &out, &x, &lu, &s), out, "dual basis");
    uint8_t bytes[32 * N];
    require(pfe_is_identity(&call, bytes, &s) == PFE_OK, "is_identity");
    require(pfe_encode(&call, bytes, &s) == PFE_OK, "encode");
}

// Multiples of two public elements, in every form that the library would ever choose, and sums.
void multiples(pfe_kind kind) {
    const pfe_array generators = make(kind, 1, 2), exponents = random_scalars(1, 2, false);
    pfe_array a = make(kind, 1, 2);
    require(pfe_generator(&call, &generators) == PFE_OK, "generator");
    require(pfe_multiply(&call, &a, &generators, &exponents) == PFE_OK, "public multiples");
    for (size_t uses = 1, last = -1; uses <= 1 << 20; uses *= 2) {
        a.form = pfe_choose_form(call.curve, kind, PFE_FOR_MULTIPLES, 2, uses, SIZE_MAX);
        if (size_t(a.form) == last)
            continue;
        last = a.form;
        if (a.form) {
            a.tables = pfe_allocate(2 * pfe_table_size(call.curve, kind, a.form), 0);
            require(pfe_prepare(&call, &a) == PFE_OK, "prepare");
        }
        for (const size_t rows :
             {1, 19}) { // many scalars take the ladder, or read a table together
            const pfe_array s = random_scalars(rows, 2), points = repeated(a, rows);
            const pfe_array out = make(kind, rows, 2), other = make(kind, rows, 2);
            const pfe_array sum = make(kind, rows, 2);
            check(pfe_multiply(&call, &out, &points, &s), out, "multiples");
            check(pfe_negate(&call, &other, &out), other, "negated multiples");
            check(pfe_add(&call, &sum, &out, &other), sum, "added multiples");
            if (a.form && kind != PFE_GT) { // otherwise they go the way of any scalar
                const pfe_array x = plaintexts(rows, 2), small = make(kind, rows, 2);
                check(pfe_multiply(&call, &small, &points, &x), small, "multiples by plaintexts");
            }
        }
    }
}

// Only the lanes can sum these.
void sums_of_multiples(pfe_kind kind, size_t rows, size_t length) {
    const pfe_array generators = make(kind, rows, length), points = make(kind, rows, length);
    const pfe_array exponents = random_scalars(rows, length, false);
    const pfe_array s = random_scalars(rows, length), out = make(kind, rows, 1);
    require(pfe_generator(&call, &generators) == PFE_OK, "generator");
    require(pfe_multiply(&call, &points, &generators, &exponents) == PFE_OK, "public multiples");
    check(pfe_sum_multiples(&call, &out, &s, &points, &generators), out, "sums of multiples");
}

void plant(const std::string &leak) {
    int64_t secret = 5;
    VALGRIND_MAKE_MEM_UNDEFINED(&secret, sizeof secret);
    const pfe_array point = make(PFE_G1, 1, 1), out = make(PFE_G1, 1, 1);
    pfe_generator(&call, &point);
    if (leak == "branch") { // a secret, passed where the library expects a public weight
        const pfe_array weight = {PFE_INTEGER, &secret, 0, {1, 1, 1, 1}, {}, 0, nullptr};
        pfe_combine(&call, &out, &point, &weight);
    } else {
        static_cast<char *>(out.data)[0] = static_cast<const char *>(point.data)[secret & 7];
    }
}

} // namespace

int main(int count, char **arguments) {
    require(count >= 2 && RUNNING_ON_VALGRIND, "it runs under valgrind, with an argument");
    call.curve = std::string(arguments[1]) == "bn254" ? PFE_BN254 : PFE_BLS12_381;
#ifdef PFE_TESTING_blst
    __blst_platform_cap = std::string(arguments[1]) == "adx";
#endif
    if (count > 2) {
        plant(arguments[2]);
        return 0;
    }
    scalar_algebra();
    for (const pfe_kind kind : {PFE_G1, PFE_G2, PFE_GT})
        multiples(kind);
    const char *lanes = pfe_lanes(call.curve);
    if (lanes) {
        for (const pfe_kind kind : {PFE_G1, PFE_G2}) {
            sums_of_multiples(kind, 1, 131); // long enough for each thread to take a piece
            sums_of_multiples(kind, kind == PFE_G1 ? 41 : 17, 2); // enough to share a ladder
        }
    }
    std::printf("every function ran, with %s\n", lanes ? lanes : "no lanes");
}
