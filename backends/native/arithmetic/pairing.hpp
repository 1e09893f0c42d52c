// The optimal ate pairing: the Miller loop's steps and lines, and the final exponentiation.
#pragma once

#include "groups.hpp"
#include "schedule.hpp"

namespace pfe {

// y·Y + x·X + constant, on the twist.
template <class C>
struct Line {
    Fp2<C> y, x, constant;
};

// The same, divided by its y.
template <class C>
struct MonicLine {
    Fp2<C> x, constant;
};

// Moves the running point through a step, and gives its line (Costello, Lange and Naehrig, 2010).
template <class C>
PFE_OUTLINED Line<C> take_step(Projective<Fp2<C>> &t, const G2<C> &q, Step step) {
    using F = Fp2<C>;
    if (step == Step::DOUBLE) {
        const F yy = t.y.squared(), zz = t.z.squared(), bzz = times<3>(times_b(zz));
        const F yz2 = (t.y + t.z).squared() - yy - zz, bzz3 = times<3>(bzz);
        const Line<C> line{yz2, -times<3>(t.x.squared()), yy - bzz};
        t = {times<2>(t.x * t.y) * (yy - bzz3),
             (yy + bzz3).squared() - times<3>((bzz + bzz).squared()), times<4>(yy * yz2)};
        return line;
    }
    G2<C> other = q;
    if constexpr (C::IS_BN) {
        const int maps = step == Step::FROBENIUS                 ? 1
                         : step == Step::MINUS_FROBENIUS_SQUARED ? 2
                                                                 : 0;
        for (int i = 0; i < maps; i++) {
            const Projective<F> image = frobenius_on_twist(other); // its z is 1 on these curves
            other = {image.x, image.y};
        }
    }
    if (step == Step::SUBTRACT || step == Step::MINUS_FROBENIUS_SQUARED)
        other.y = -other.y;
    F rise, run;
    t.add_distinct(other, rise, run);
    return {run, -rise, rise * other.x - run * other.y};
}

// At P, a line is y + (x + c·v)·w for a D-type twist, and c + x·v + y·v·w for an M-type one.
template <class C>
PFE_OUTLINED void multiply_by_line(Fp12<C> &f, const Line<C> &line, const G1<C> &p) {
    const Fp2<C> y = line.y * p.y, x = line.x * p.x, &c = line.constant;
    const Fp6<C> low = C::IS_BN ? f.c0 * y : f.c0.times_linear(c, x);
    const Fp6<C> high = C::IS_BN ? f.c1.times_linear(x, c) : (f.c1 * y).times_v();
    const Fp6<C> sum = f.c0 + f.c1;
    f.c1 = (C::IS_BN ? sum.times_linear(x + y, c) : sum.times_linear(c, x + y)) - low - high;
    f.c0 = low + high.times_v();
}

// `over_y` is (x/y, 1/y) of the point, so that the line's y is 1: ten products, not thirteen.
template <class C>
PFE_OUTLINED void multiply_by_line(Fp12<C> &f, const MonicLine<C> &line, const G1<C> &over_y) {
    const Fp2<C> x = line.x * over_y.x, c = line.constant * over_y.y;
    if constexpr (C::IS_BN)
        f = {f.c0 + f.c1.times_linear(x, c).times_v(), f.c1 + f.c0.times_linear(x, c)};
    else
        f = {f.c0.times_linear(c, x) + f.c1.times_v().times_v(),
             f.c1.times_linear(c, x) + f.c0.times_v()};
}

// An element of GT that changes in place. On a GPU, every temporary Fp12 of an expression gets
// stack of its own, so long formulas are written as steps.
template <class C>
struct Running {
    GT<C> value;

    PFE_OUTLINED void times(const Running &other) { value = value * other.value; }
    PFE_OUTLINED void raise(uint64_t k) { value = public_multiple<GT<C>>(value, k); }
    PFE_OUTLINED void frobenius() { value = value.frobenius(); }
    PFE_OUTLINED void conjugate() { value.c1 = -value.c1; }
    PFE_OUTLINED void set(const Running &other) { value = other.value; }
    PFE_OUTLINED void invert() { value = value.inverse(); }
};

// To the power (p⁶ - 1)·(p² + 1), and then a multiple of the hard part, (p⁴ - p² + 1)/q.
// R is anything with the methods of Running.
template <class C, class R>
PFE_INLINE void exponentiate(R &f) {
    constexpr uint64_t z = C::Z;
    R a, b;
    a.set(f), a.invert(), f.conjugate(), f.times(a);
    a.set(f), a.frobenius(), a.frobenius(), f.times(a);
    if constexpr (C::IS_BN) {
        // The multiple 2z(6z² + 3z + 1), of Fuentes-Castañeda, Knapp and Rodríguez-Henríquez, 2011.
        // The comments give powers of f.
        R c, d;
        b.set(f), b.raise(2 * z);                         // 2z
        a.set(b), a.raise(3), c.set(a), c.raise(z);       // 6z, and 6z²
        a.times(c), d.set(c), d.raise(2 * z), a.times(d); // A = 12z³ + 6z² + 6z
        b.conjugate(), b.times(a);                        // B = A - 2z
        c.times(a), c.times(f);                           // A + 6z² + 1
        f.conjugate(), f.times(b), f.frobenius();         // (B - 1)·p
        f.times(a), f.frobenius(), f.times(b), f.frobenius(), f.times(c);
    } else {
        // Three times it, which is (z - 1)²·(z + p)·(z² + p² - 1) + 3 (Hayashida, Hayasaka and
        // Teruya, 2020). The z here is that one's magnitude.
        a.set(f), a.raise(z + 1), a.raise(z + 1);
        b.set(a), b.frobenius(), a.raise(z), a.conjugate(), a.times(b);
        f.raise(3), b.set(a), b.conjugate(), f.times(b);
        b.set(a), b.frobenius(), b.frobenius(), f.times(b);
        a.raise(z), a.raise(z), f.times(a);
        f.conjugate(); // for the sign of the Miller loop's count
    }
}

template <class C>
PFE_OUTLINED GT<C> final_exponentiation(const Fp12<C> &miller) {
    Running<C> f{miller};
    exponentiate<C>(f);
    return f.value;
}

} // namespace pfe
