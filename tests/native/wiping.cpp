// Fails if a block that is freed still holds a secret scalar. Given an argument, it leaves one
// there.
#include "common/interface.hpp"

#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <malloc.h>

extern "C" void __libc_free(void *);

namespace {
char secret[32];
bool watching;
int leaks;
} // namespace

// Stands in for the C library's, for operator delete as well.
extern "C" __attribute__((visibility("default"))) void free(void *block) noexcept {
    if (watching && block && memmem(block, malloc_usable_size(block), secret, sizeof secret))
        leaks++;
    __libc_free(block);
}

int main(int count, char **) {
    pfe_call call = {PFE_BLS12_381, 1, 0, 0, 0, {}};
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
