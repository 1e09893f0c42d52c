// Sums of affine points that share inversions. T is Fp for G1, and Fp2 for G2. Constant time.
#pragma once

#include "field.hpp"

#include <algorithm>

namespace pfe::lanes {

template <class T>
class Sums {
    using F = FieldOf<T>;
    static constexpr size_t LANES = F::Lane::COUNT;

  public:
    explicit Sums(size_t capacity)
        : xs_(2 * divide_up(capacity, LANES)), slopes_(divide_up(capacity, LANES)) {}

    [[gnu::noinline]] void add(const Sum *sums, size_t count) {
        const size_t bundles = divide_up(count, LANES);
        for (size_t i = 0; i < bundles; i++)
            begin(Bundle(sums, i * LANES, count), i);
        slopes_.invert(bundles);
        for (size_t i = bundles; i-- > 0;) {
            const Bundle bundle(sums, i * LANES, count);
            bundle.complete ? finish_any(bundle, i) : finish_distinct(bundle, i);
        }
    }

  private:
    struct Bundle {
        Places<F> out, a, b;
        bool complete = false;

        Bundle(const Sum *sums, size_t first, size_t end) {
            for (size_t lane = 0; lane < LANES; lane++) {
                const Sum &sum = sums[smaller(first + lane, end - 1)];
                out[lane] = sum.out, a[lane] = sum.a, b[lane] = sum.b;
                complete |= sum.complete;
            }
        }
    };

    void begin(const Bundle &bundle, size_t i) {
        T &xa = xs_[2 * i], &xb = xs_[2 * i + 1];
        load(xa, bundle.a);
        load(xb, bundle.b);
        if (!bundle.complete)
            return slopes_.set(i, xb - xa);
        T denominator = xb - xa, ya;
        load(ya, bundle.a, 1);
        replace_when(when_zero(denominator), denominator, ya + ya);
        replace_when(when_zero(denominator), denominator, one<T>());
        slopes_.set(i, denominator);
    }

    // x = λ² - x_a - x_b, y = λ·(x_b - x) - y_b.
    void third_point(T &x, T &y, const T &slope, const T &yb, size_t i) {
        const T &xa = xs_[2 * i], &xb = xs_[2 * i + 1];
        x = squared(slope) - xa - xb;
        y = slope * (xb - x) - yb;
    }

    void finish_distinct(const Bundle &bundle, size_t i) {
        T ya, yb, x, y;
        load(ya, bundle.a, 1);
        load(yb, bundle.b, 1);
        third_point(x, y, slopes_.quotient(yb - ya, i), yb, i);
        store(bundle.out, 0, x);
        store(bundle.out, 1, y);
    }

    void finish_any(const Bundle &bundle, size_t i) {
        const T &xa = xs_[2 * i], &xb = xs_[2 * i + 1];
        T ya, yb, x, y;
        load(ya, bundle.a, 1);
        load(yb, bundle.b, 1);
        T rise = yb - ya;
        const auto same_x = when_zero(xb - xa), opposite = same_x & ~when_zero(rise);
        replace_when(same_x, rise, scaled<3>(squared(xa)));
        third_point(x, y, slopes_.quotient(rise, i), yb, i);
        auto take = [&](auto mask, const T &other_x, const T &other_y) {
            replace_when(mask, x, other_x);
            replace_when(mask, y, other_y);
        };
        take(opposite, T{}, T{});
        take(when_zero(ya), xb, yb); // the curves' orders are odd, so only the identity has y = 0
        take(when_zero(yb), xa, ya);
        store(bundle.out, 0, x);
        store(bundle.out, 1, y);
    }

    Scratch<T> xs_;
    Divider<T> slopes_;
};

// Clears what the functions that the caller has called left on the stack.
[[gnu::noinline]] inline void wipe_stack() {
    char below[32 << 10];
    wipe(below, sizeof below);
}

template <class T>
void add_points(const Sum *sums, size_t count) {
    constexpr size_t MOST = 512; // to an inversion, so that their state stays in cache
    const size_t piece = divide_up(count, divide_up(count, MOST));
    Sums<T> state(piece);
    for (size_t first = 0; first < count; first += piece)
        state.add(sums + first, std::min(piece, count - first));
    wipe_stack();
}

} // namespace pfe::lanes
