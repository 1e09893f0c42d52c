/* Runs every kernel in the plain lane, with LIMBS, and prints a hash of each one's results.
 *
 * Both forms of limbs must print the same. So a processor without IFMA checks long limbs too. The
 * kernels' formulas hold for any elements of the field, so the points here are on no curve.
 */
#include "lanes/all.hpp"
#include "plain_lane.hpp"

#include <cstdio>
#include <random>

using namespace pfe;
using lanes::Kernels;
using C = Bls12381;

void lanes::host::invert(void *elements, size_t count) {
    for (size_t i = 0; i < count; i++)
        static_cast<pfe::Fp<C> *>(elements)[i] = static_cast<pfe::Fp<C> *>(elements)[i].inverse();
}

void lanes::host::invert_in_fp12(void *element) {
    *static_cast<GT<C> *>(element) = static_cast<GT<C> *>(element)->inverse();
}

namespace {

constexpr size_t COUNT = 8;
std::mt19937_64 dice;

// Elements of Fp: enough for the largest input or output of a kernel.
struct Elements : std::vector<uint64_t> {
    Elements() : vector(6 * 256) {
        for (size_t i = 0; i < size(); i++)
            (*this)[i] = dice() >> (i % 6 == 5 ? 4 : 0);
    }

    void *at(size_t index) { return data() + 6 * index; }

    void print(const char *kernel) const {
        uint64_t hash = 0;
        for (const uint64_t word : *this)
            hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
        std::printf("%s %lx\n", kernel, hash);
    }
};

void run_on_points(const lanes::PointKernels &kernels, size_t degree) {
    Elements points, bits, out;
    std::vector<lanes::Sum> sums;
    std::vector<lanes::Multiple> multiples;
    for (size_t i = 0; i < COUNT; i++) {
        const size_t other = i == 5 ? i : i + COUNT; // one is a doubling
        sums.push_back({out.at(4 * i), points.at(4 * i), points.at(4 * other), i >= 4});
        multiples.push_back({points.at(32 * i), bits.at(i)});
    }
    kernels.add(sums.data(), COUNT);
    out.print("add");
    kernels.ladders(out.data(), multiples.data(), COUNT, 2 * degree, 5);
    out.print("ladders");
    kernels.shared_ladders(out.data(), multiples.data(), 4, 2, 2 * degree, 5);
    out.print("shared_ladders");
    kernels.window_sums(out.data(), multiples.data(), COUNT, 3);
    out.print("window_sums");
}

void run_on_pairs(const Kernels &kernels) {
    Elements points, out;
    std::vector<char> lines(kernels.lines_size), merged(kernels.merged_size);
    const lanes::Preparation for_lines{points.at(0), lines.data()};
    const lanes::Preparation for_merged{points.at(4), merged.data()};
    kernels.prepare(&for_lines, 1, false);
    kernels.prepare(&for_merged, 1, true);
    const lanes::Run run{out.data(),
                         {{points.at(8), points.at(10), nullptr}},
                         {{points.at(14), for_lines.q, for_lines.table}},
                         {{points.at(16), for_merged.q, for_merged.table}}};
    kernels.miller(&run, 1);
    out.print("miller");
    kernels.block_products(out.data(), &run, 1);
    out.print("block_products");
}

void run_on_elements(const Kernels &kernels) {
    Elements values, factors, fingerprints;
    kernels.final_exponentiations(values.data(), 3);
    values.print("final_exponentiations");
    kernels.square_compressed(values.data(), 5);
    values.print("square_compressed");
    kernels.inverse_roots(values.data(), 3);
    values.print("inverse_roots");
    kernels.walk(fingerprints.data(), 48, values.data(), factors.data());
    fingerprints.print("walk");
    std::vector<lanes::Sides> pairs;
    for (size_t i = 0; i < COUNT - 1; i++)
        pairs.push_back(
            {values.at(2 * i), factors.at(2 * i), &fingerprints[i], &fingerprints[COUNT + i]});
    kernels.both_sides(pairs.data(), pairs.size());
    fingerprints.print("both_sides");
}

} // namespace

int main() {
    const Kernels kernels = lanes::kernels_for<lanes::LIMBS<C, lanes::PlainLane>>();
    run_on_points(kernels.g1, 1);
    run_on_points(kernels.g2, 2);
    run_on_pairs(kernels);
    run_on_elements(kernels);
}
