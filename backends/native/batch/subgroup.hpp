/* Checks many points of a curve for membership of the subgroup, by checking random sums of them.
 *
 * A round gives each point a coefficient from {-1, 0, 1}, and checks the sum. The cofactors are
 * odd, so a point outside the subgroup adds three different parts outside it, of which at most one
 * cancels the rest. It therefore survives a round with a chance of at most 1/3, whatever the other
 * points are, and all 85 rounds with a chance below 2⁻¹³⁴.
 *
 * One addition a point makes five rounds: points with the same five coefficients, up to their sign,
 * are first summed in a bucket. The additions are complete, since the points may be an attacker's.
 */
#pragma once

#include "common/entropy.hpp"
#include "lists.hpp"

namespace pfe::batch {

constexpr size_t PASSES = 17, ROUNDS_A_PASS = 5;
constexpr int CHOICES = 243, BUCKETS = CHOICES / 2 + 1; // 3⁵, and up to their sign

// Uniform in [-121, 121], from the operating system. False if that fails.
inline bool draw_choices(std::vector<int8_t> &choices) {
    for (size_t filled = 0; filled < choices.size();) {
        uint8_t bytes[256]; // the most that one call gives
        if (!draw_entropy(bytes, sizeof bytes))
            return false;
        for (const uint8_t byte : bytes)
            if (byte < CHOICES && filled < choices.size())
                choices[filled++] = int8_t(byte - CHOICES / 2);
    }
    return true;
}

// False only if a point is outside it, or there was no randomness.
template <class Point>
bool sums_are_in_subgroup(const std::vector<Point> &points) {
    std::vector<int8_t> choices(points.size());
    std::vector<Point> buckets(PASSES * BUCKETS);
    Adder<Point> adder(512);
    for (size_t pass = 0; pass < PASSES; pass++) {
        if (!draw_choices(choices))
            return false;
        auto into_buckets = [&](auto put) {
            for (size_t i = 0; i < points.size(); i++)
                if (choices[i] != 0)
                    put(std::abs(choices[i]), points[i], choices[i] < 0);
        };
        const Lists<Point> sums(BUCKETS, into_buckets, adder);
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            if (const Point *sum = sums.sum(bucket))
                buckets[pass * BUCKETS + bucket] = *sum;
    }
    // A bucket's coefficients are the digits of its number, in balanced ternary.
    auto into_rounds = [&](auto put) {
        for (size_t i = 0; i < buckets.size(); i++)
            for (size_t rest = i % BUCKETS, round = i / BUCKETS * ROUNDS_A_PASS; rest > 0;
                 round++) {
                if (rest % 3 != 0)
                    put(round, buckets[i], rest % 3 == 2);
                rest = (rest + 1) / 3;
            }
    };
    const Lists<Point> rounds(PASSES * ROUNDS_A_PASS, into_rounds, adder);
    for (size_t round = 0; round < PASSES * ROUNDS_A_PASS; round++)
        if (!Curve<Point>::in_subgroup(rounds.sum(round)))
            return false;
    return true;
}

// How many of the points come before the first that is outside the subgroup.
template <class Point>
size_t count_in_subgroup(const std::vector<Point> &points) {
    constexpr size_t LEAST_FOR_SUMS = 160;
    constexpr bool is_whole_curve = Parameters::IS_BN && std::is_same_v<Point, G1>;
    if (is_whole_curve || (points.size() >= LEAST_FOR_SUMS && sums_are_in_subgroup(points)))
        return points.size();
    auto is_member = [](const Point &point) { return Curve<Point>::in_subgroup(&point); };
    return std::find_if_not(points.begin(), points.end(), is_member) - points.begin();
}

} // namespace pfe::batch
