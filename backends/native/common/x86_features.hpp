// The vector instructions that an x86-64 processor has, and whose registers the system saves.
#pragma once

#ifdef _WIN32
#include <cpuid.h>
#endif

namespace pfe {

struct X86Features {
    bool avx2, avx512, ifma;
};

inline X86Features x86_features() {
#ifdef _WIN32 // with zig 0.17's runtime, __builtin_cpu_supports always says no
    constexpr unsigned AVX_REGISTERS = 0x06, AVX512_REGISTERS = 0xe6;
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) ||
        !__get_cpuid_count(7, 0, &a, &b, &c, &d))
        return {};
    __asm__ __volatile__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    const bool avx2 = (saved & AVX_REGISTERS) == AVX_REGISTERS && (b & bit_AVX2);
    const bool avx512 = (saved & AVX512_REGISTERS) == AVX512_REGISTERS && (b & bit_AVX512F);
    return {avx2, avx512, (b & bit_AVX512IFMA) && (b & bit_AVX512VL)};
#else
    __builtin_cpu_init();
    return {__builtin_cpu_supports("avx2") != 0, __builtin_cpu_supports("avx512f") != 0,
            __builtin_cpu_supports("avx512ifma") && __builtin_cpu_supports("avx512vl")};
#endif
}

} // namespace pfe
