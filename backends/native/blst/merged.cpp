// Prepares points of G2 for pairing: their lines, and the polynomials that merge them.
#include "merged.hpp"

#include "common/parallel.hpp"
#include "forms.hpp"

using namespace pfe;

namespace {

// A monic polynomial on the twist, by weight. The coefficient of weight 1 is always zero.
class Polynomial {
  public:
    // X - x.
    explicit Polynomial(const Fp2 &x) : top_(2) {
        c_[0] = Fp2{} - x;
        c_[1] = Fp2{};
        c_[2] = one<Fp2>();
    }

    // Two monomials multiply by adding their weights, but that Y² = X³ + 4ξ.
    void square() {
        Fp2 out[CAPACITY], y_squared[CAPACITY];
        for (size_t k = 0; k <= 2 * top_; k++) {
            WideFp2 by_parity[2] = {};
            for (size_t i = k > top_ ? k - top_ : 0; 2 * i < k; i++)
                if (i != 1 && k - i != 1)
                    add_product(by_parity[i & ~k & 1], c_[i], c_[k - i]);
            for (WideFp2 &sum : by_parity)
                add(sum, sum, sum);
            if (k % 2 == 0)
                add_product(by_parity[k / 2 & 1], c_[k / 2], c_[k / 2]);
            reduce(out[k], by_parity[0]);
            if (k % 2 == 0 && k >= 6) {
                reduce(y_squared[k], by_parity[1]);
                add(out[k], out[k], y_squared[k]);
                add(out[k - 6], out[k - 6], times_twist_b(y_squared[k]));
            }
        }
        assign(out, 2 * top_);
    }

    void multiply(const Line &line) {
        Fp2 out[CAPACITY];
        for (size_t k = 0; k <= top_ + 3; k++) {
            WideFp2 sum = {}, product;
            if (k <= top_)
                mul(sum, c_[k], line.constant);
            if (k >= 2 && k - 2 <= top_) {
                mul(product, c_[k - 2], line.slope);
                sub(sum, sum, product);
            }
            reduce(out[k], sum);
            if (k >= 3)
                add(out[k], out[k], c_[k - 3]);
            if (k % 2 == 0 && k + 3 <= top_)
                add(out[k], out[k], times_twist_b(c_[k + 3]));
        }
        assign(out, top_ + 3);
    }

    // Exact division by X - x, from the top down.
    void divide(const Fp2 &x) {
        for (size_t k = top_ - 2; k >= 2; k--)
            if (k != 3) {
                Fp2 carried;
                mul(carried, c_[k + 2], x);
                add(c_[k], c_[k], carried);
            }
        c_[3] = Fp2{}; // the remainder's term in Y
        top_ -= 2;
        std::copy(c_ + 2, c_ + top_ + 3, c_);
    }

    void store(Fp2 *out) const {
        out[0] = c_[0];
        for (size_t k = 2; k <= top_; k++) {
            out[k - 1] = c_[k];
            for (size_t i = 0; i < k / 6; i++)
                times_xi(out[k - 1], out[k - 1]);
        }
    }

  private:
    static constexpr size_t CAPACITY = MOST_WEIGHT + 5; // before the last two divisions

    static Fp2 times_twist_b(Fp2 a) {
        add(a, a, a);
        add(a, a, a);
        return times_xi(a);
    }

    void assign(const Fp2 *coefficients, size_t top) {
        std::copy(coefficients, coefficients + top + 1, c_);
        top_ = top;
    }

    Fp2 c_[CAPACITY];
    size_t top_;
};

// `x` holds the running point's x before each step.
void merge(Merged &out, const Lines &lines, const std::array<Fp2, STEPS> &x) {
    size_t step = 0;
    for (const Block &block : BLOCKS) {
        Polynomial h(x[step]);
        for (; step < block.end; step++) {
            if (!STEP_ADDS[step])
                h.square();
            h.multiply(lines[step]);
            h.divide(x[step]);
            if (!STEP_ADDS[step])
                h.divide(x[step]);
        }
        h.store(&out[block.first]);
    }
}

void prepare(const pfe_array &a, size_t begin, size_t end) {
    std::vector<const G2 *> points; // pairing leaves out the identity, so it needs no table
    for (size_t i = begin; i < end; i++)
        if (const G2 &point = element_of<G2>(a, i); !is_identity(point))
            points.push_back(&point);
    auto number = [&](size_t i) { return points[i] - static_cast<const G2 *>(a.data); };

    const bool merging = a.form == MERGED;
    std::vector<Lines> lines(merging ? points.size() : 0);
    std::vector<std::array<Fp2, STEPS>> x(lines.size());
    Stepper stepper(points);
    for (size_t step = 0; step < STEPS; step++) {
        stepper.begin_step(step);
        for (size_t i = 0; i < points.size(); i++) {
            if (merging)
                x[i][step] = stepper.running(i).x;
            Lines &target = merging ? lines[i] : static_cast<Lines *>(a.tables)[number(i)];
            stepper.advance(i, target[step]);
        }
    }
    for (size_t i = 0; i < lines.size(); i++)
        merge(static_cast<Merged *>(a.tables)[number(i)], lines[i], x[i]);
}

} // namespace

pfe_status pfe::prepare_pairing(pfe_call *call, const pfe_array &points) {
    return parallel(call, elements(points), fair_grain(call, elements(points), 8, 64),
                    [&](size_t begin, size_t end) { prepare(points, begin, end); });
}
