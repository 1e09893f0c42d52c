// Fails if a block that is freed still holds a secret scalar. Given an argument, it leaves one
// there.
#include "common/interface.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <malloc.h>

extern "C" void __libc_free(void *);

namespace {
char secret[32];
bool watching, watching_sums;
int leaks, large_blocks;
} // namespace

// Stands in for the C library's, for operator delete as well.
extern "C" __attribute__((visibility("default"))) void free(void *block) noexcept {
    if (watching && block && memmem(block, malloc_usable_size(block), secret, sizeof secret))
        leaks++;
    if (const size_t size = watching_sums ? malloc_usable_size(block) : 0; size > 2200) {
        const char *bytes = static_cast<const char *>(block); // an allocator's own lie at the ends
        leaks += std::any_of(bytes + 64, bytes + size - 128, [](char byte) { return byte != 0; });
        large_blocks++;
    }
    __libc_free(block);
}

// Sums of points keep their operands in limbs, which no search for bytes would find. So every large
// block that they free must be all zeros.
void watch_sums(pfe_call &call, pfe_kind kind) {
    constexpr size_t COUNT = 64;
    const size_t size = pfe_element_size(call.curve, kind);
    pfe_array point = {kind, pfe_allocate(size, 1), 0, {1, 1, 1, 1}, {}, 0, nullptr};
    const pfe_array sums = {
        kind, pfe_allocate(COUNT * size, 1), 0, {1, 1, 1, COUNT}, {0, 0, 0, 1}, 0, nullptr};
    pfe_generator(&call, &point);
    point.shape[3] = COUNT;
    large_blocks = 0;
    watching_sums = true;
    pfe_add(&call, &sums, &point, &point);
    watching_sums = false;
    leaks += large_blocks == 0;
}

int main(int count, char **) {
#ifdef PFE_TESTING_blst
    pfe_call call = {PFE_BLS12_381, 1, 0, 0, 0, {}};
#else
    pfe_call call = {PFE_BN254, 1, 0, 0, 0, {}};
#endif
    watch_sums(call, PFE_G1);
    watch_sums(call, PFE_G2);
    auto make = [&](pfe_kind kind, int is_secret = 1) {
        void *data = pfe_allocate(pfe_element_size(call.curve, kind), is_secret);
        return pfe_array{kind, data, 0, {1, 1, 1, 1}, {}, 0, nullptr};
    };
    uint8_t drawn[48] = {};
    for (int i = 0; i < 31; i++)
        drawn[i] = uint8_t(101 + 2 * i); // odd, and below the order: these are also its digits

    for (const bool in_montgomery_form : {false, true}) {
        pfe_array s = make(PFE_SCALAR, count == 1), sum = make(PFE_SCALAR), one = make(PFE_SCALAR);
        pfe_array point = make(PFE_G1), multiple = make(PFE_G1);
        pfe_from_random(&call, &s, drawn);
        std::memcpy(secret, in_montgomery_form ? s.data : drawn, sizeof secret);
        watching = true;
        pfe_from_random(&call, &s, drawn);
        pfe_generator(&call, &one);
        pfe_dot(&call, &sum, &s, &one);
        pfe_basis_product(&call, &sum, &s, &one, nullptr);
        pfe_generator(&call, &point);
        point.form = pfe_choose_form(call.curve, PFE_G1, PFE_FOR_MULTIPLES, 1, 100, SIZE_MAX);
        point.tables = pfe_allocate(pfe_table_size(call.curve, PFE_G1, point.form), 0);
        pfe_prepare(&call, &point);
        pfe_multiply(&call, &multiple, &point, &s);
        pfe_release(s.data);
        pfe_release(sum.data);
        watching = false;
    }
    std::printf("%d\n", leaks);
}
