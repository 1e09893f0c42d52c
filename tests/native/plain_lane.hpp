// The twin of every lane, for any processor: four words, worked on one at a time.
#pragma once

#include "lanes/lane.hpp"

#include <array>

namespace pfe::lanes {

struct PlainLane {
    static constexpr const char *NAME = "plain lanes";
    static constexpr int COUNT = 4, REGISTERS = 16;
    using Bound = NoBound;
    using Places = std::array<const void *, COUNT>;
    typedef uint64_t Vector __attribute__((vector_size(32)));

    static constexpr Vector all(int64_t value) { return Vector{} + uint64_t(value); }
    static void pin(Vector &) {}
    static Vector when_zero(Vector a) { return Vector(a == 0); }

    static Vector multiply(Vector a, Vector b) {
        for (int i = 0; i < COUNT; i++)
            a[i] = int64_t(int32_t(a[i])) * int32_t(b[i]);
        return a;
    }

    static Vector multiply_low(Vector a, Vector b) { return multiply(a, b); }

    static Vector add_low(Vector sum, Vector a, Vector b) {
        for (int i = 0; i < COUNT; i++)
            sum[i] += product_52(a[i], b[i]) & MASK_52;
        return sum;
    }

    static Vector add_high(Vector sum, Vector a, Vector b) {
        for (int i = 0; i < COUNT; i++)
            sum[i] += product_52(a[i], b[i]) >> 52;
        return sum;
    }

    template <int BITS>
    static Vector signed_shift(Vector a) {
        for (int i = 0; i < COUNT; i++)
            a[i] = int64_t(a[i]) >> BITS;
        return a;
    }

    template <int A, int B, int C, int D>
    static Vector permute(Vector a) {
        return Vector{a[A], a[B], a[C], a[D]};
    }

    static void gather(Vector *two, const Places &from, int first) {
        for (int word = 0; word < 2; word++)
            for (int i = 0; i < COUNT; i++)
                two[word][i] = static_cast<const uint64_t *>(from[i])[first + word];
    }

    static void scatter(const Places &to, int first, const Vector *two) {
        for (int word = 0; word < 2; word++)
            for (int i = 0; i < COUNT; i++)
                static_cast<uint64_t *>(const_cast<void *>(to[i]))[first + word] = two[word][i];
    }

  private:
    static constexpr uint64_t MASK_52 = (uint64_t(1) << 52) - 1;

    static unsigned __int128 product_52(uint64_t a, uint64_t b) {
        return static_cast<unsigned __int128>(a & MASK_52) * (b & MASK_52);
    }
};

} // namespace pfe::lanes
