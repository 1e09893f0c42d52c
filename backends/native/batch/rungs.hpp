// The tables from which the rungs of a ladder add: see ladder.cpp. Their points are public.
#pragma once

#include "affine.hpp"
#include "endomorphisms.hpp"

#include <array>

namespace pfe::batch {

constexpr size_t RUNGS = 256 / lanes::RUNG_BITS;

template <class Point>
using RungTable = std::array<Point, 8>;

// B₀ to B₃ for each point.
template <class Point>
auto rung_bases(const std::vector<Point> &points, Adder<Point> &adder) {
    constexpr size_t WIDTH = lanes::RUNG_BITS / Endomorphism<Point>::PARTS;
    std::vector<std::array<Point, lanes::RUNG_BITS>> bases(points.size());
    for (size_t i = 0; i < points.size(); i++)
        bases[i][0] = points[i];
    for (size_t t = 1; t < WIDTH; t++) {
        for (auto &b : bases)
            adder.add_any(b[t], b[t - 1], b[t - 1]);
        adder.flush();
    }
    const Endomorphism<Point> times_lambda;
    for (auto &b : bases)
        for (size_t t = WIDTH; t < b.size(); t++)
            b[t] = times_lambda(b[t - WIDTH]);
    return bases;
}

// For each point, the sums in which B₃ is added. Bit t of an entry's number gives the sign of Bₜ.
template <class Point>
std::vector<RungTable<Point>> rung_tables(const std::vector<Point> &points) {
    auto negated = [](Point point) {
        negate(point);
        return point;
    };
    Adder<Point> adder(512);
    const auto bases = rung_bases(points, adder);
    struct Halves {
        Point minus_b0, minus_b2, low[4], high[2];
    };
    std::vector<Halves> halves(points.size());
    for (size_t i = 0; i < points.size(); i++) {
        const auto &b = bases[i];
        Halves &h = halves[i];
        h.minus_b0 = negated(b[0]);
        h.minus_b2 = negated(b[2]);
        adder.add_distinct(h.low[2], b[1], h.minus_b0);
        adder.add_distinct(h.low[3], b[1], b[0]);
        adder.add_distinct(h.high[0], b[3], h.minus_b2);
        adder.add_distinct(h.high[1], b[3], b[2]);
    }
    adder.flush();
    std::vector<RungTable<Point>> tables(points.size());
    for (size_t i = 0; i < points.size(); i++) {
        Halves &h = halves[i];
        h.low[0] = negated(h.low[3]);
        h.low[1] = negated(h.low[2]);
        for (size_t entry = 0; entry < tables[i].size(); entry++)
            adder.add_distinct(tables[i][entry], h.high[entry / 4], h.low[entry % 4]);
    }
    adder.flush();
    return tables;
}

} // namespace pfe::batch
