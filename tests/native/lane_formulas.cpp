/* Proves that every kernel keeps within the limits that lane_limbs.cpp proves safe.
 *
 * Here a value's bound is an exact polynomial in unknowns of bound 1, so that Karatsuba's
 * cancellations count. The kernels never branch on an element, so one run of each path covers all
 * inputs. It prints the largest bounds met, or fails. An argument plants a formula that is too
 * large. CURVE, LIMBS, LANE_COUNT and LANE_REGISTERS are those of the real lane.
 */
#include "lanes/all.hpp"

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <string>

using namespace pfe;
using namespace pfe::lanes;

void host::invert(void *, size_t) {}
void host::invert_in_fp12(void *) {}

namespace {

using Terms = std::map<std::pair<long, long>, long>; // by their unknowns, where 0 stands for none
std::deque<Terms> polynomials(1);
std::map<int, long> largest; // under each limit

// A number in `polynomials`, so that values can be copied and wiped as in a real lane.
class Polynomial {
  public:
    Polynomial() = default;
    static Polynomial unit() { return unknown(1); }
    static Polynomial either(Polynomial a, Polynomial b) {
        return unknown(std::max(a.size(), b.size()));
    }

    void require(int limit) const {
        largest[limit] = std::max(largest[limit], size());
        if (size() > limit) {
            std::printf("a bound of %ld is beyond the limit of %d\n", size(), limit);
            std::exit(1);
        }
    }

    Polynomial operator+(Polynomial b) const {
        Terms sum = terms();
        for (const auto &[unknowns, factor] : b.terms())
            if ((sum[unknowns] += factor) == 0)
                sum.erase(unknowns);
        return sum;
    }
    Polynomial operator-() const { return *this * uint64_t(-1); }
    Polynomial operator-(Polynomial b) const { return *this + -b; }
    Polynomial operator*(uint64_t k) const {
        Terms product = terms();
        for (auto &term : product)
            term.second *= long(k);
        return product;
    }
    Polynomial operator*(Polynomial b) const { // of limbs, whose terms have one unknown each
        Terms product;
        for (const auto &[x, i] : terms())
            for (const auto &[y, j] : b.terms())
                product[std::minmax(x.first, y.first)] += i * j;
        return product;
    }

  private:
    Polynomial(Terms terms) : number_(polynomials.size()) {
        polynomials.push_back(std::move(terms));
    }
    static Polynomial unknown(long factor) { return Terms{{{polynomials.size(), 0}, factor}}; }
    const Terms &terms() const { return polynomials[number_]; }
    long size() const {
        long sum = 0;
        for (const auto &term : terms())
            sum += std::abs(term.second);
        return sum;
    }

    size_t number_ = 0;
};

// Its words mean nothing.
struct Proving {
    static constexpr const char *NAME = "proving";
    static constexpr int COUNT = LANE_COUNT, REGISTERS = LANE_REGISTERS;
    using Bound = Polynomial;
    typedef uint64_t Vector __attribute__((vector_size(8 * COUNT)));

    static constexpr Vector all(int64_t) { return Vector{}; }
    static Vector multiply(Vector a, Vector) { return a; }
    static Vector multiply_low(Vector a, Vector) { return a; }
    static Vector add_low(Vector sum, Vector, Vector) { return sum; }
    static Vector add_high(Vector sum, Vector, Vector) { return sum; }
    template <int>
    static Vector signed_shift(Vector a) {
        return a;
    }
    static void pin(Vector &) {}
    static Vector when_zero(Vector a) { return a; }
    template <int...>
    static Vector permute(Vector a) {
        return a;
    }
    static void gather(Vector *two, const std::array<const void *, COUNT> &, int) {
        two[0] = two[1] = Vector{};
    }
    static void scatter(const std::array<const void *, COUNT> &, int, const Vector *) {}
};

using C = CURVE;
using F = LIMBS<C, Proving>;

void plant(const std::string &fault) {
    auto a = one<lanes::Fp<F>>();
    if (fault == "limbs")
        tidy(a, scaled<F::MOST_LIMB_BOUND>(a) - one<lanes::Fp<F>>());
    if (fault == "columns")
        reduce(a, scaled<F::MOST_COLUMN_BOUND>(wide(a, a)) + wide(a, a));
}

// Every loop takes at least three turns, or two where it starts from a value of bound 1.
void run() {
    const Kernels kernels = kernels_for<F>();
    std::vector<char> memory(kernels.merged_size);
    void *any = memory.data();
    for (const bool complete : {false, true})
        for (const size_t count : {1, 3 * Proving::COUNT}) {
            const std::vector<Sum> sums(count, {any, any, any, complete});
            kernels.g1.add(sums.data(), count);
            kernels.g2.add(sums.data(), count);
        }
    const std::vector<Multiple> multiples(3 * Proving::COUNT, {any, any});
    kernels.g1.ladders(any, multiples.data(), multiples.size(), G1_PARTS<C>, 5);
    kernels.g2.ladders(any, multiples.data(), multiples.size(), G2_PARTS<C>, 5);
    const std::vector<Multiple> columns(3 * multiples.size(), {any, any});
    kernels.g1.shared_ladders(any, columns.data(), multiples.size(), 3, G1_PARTS<C>, 5);
    kernels.g2.shared_ladders(any, columns.data(), multiples.size(), 3, G2_PARTS<C>, 5);
    kernels.g1.window_sums(any, multiples.data(), multiples.size(), 3);
    kernels.g2.window_sums(any, multiples.data(), multiples.size(), 3);
    const std::vector<Preparation> points(2 * Proving::COUNT + 1, {any, any});
    kernels.prepare(points.data(), points.size(), false);
    kernels.prepare(points.data(), 1, true);
    const std::vector<Operands> pairs(3, {any, any, any});
    for (const Run &run : {Run{any, pairs, pairs, pairs}, Run{any, {}, {}, pairs}}) {
        const std::vector<Run> runs(3, run);
        kernels.miller(runs.data(), runs.size());
        kernels.block_products(any, runs.data(), runs.size());
    }
    kernels.final_exponentiations(any, 1);
    if (kernels.square_compressed)
        kernels.square_compressed(any, 3);
    kernels.inverse_roots(any, 1);
    uint64_t fingerprints[12 * Proving::COUNT];
    kernels.walk(fingerprints, std::size(fingerprints), any, any);
    const std::vector<Sides> sides(3 * Proving::COUNT, {any, any, fingerprints, fingerprints});
    kernels.both_sides(sides.data(), sides.size());
    std::printf("limbs %ld, columns %ld\n", largest[F::MOST_LIMB_BOUND],
                largest[F::MOST_COLUMN_BOUND]);
}

} // namespace

int main(int count, char **arguments) {
    plant(count > 1 ? arguments[1] : "");
    run();
}
