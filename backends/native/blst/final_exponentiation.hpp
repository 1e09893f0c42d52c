// The final exponentiation, with compressed squarings. It equals blst_final_exp, its plain twin.
#pragma once

#include "lines.hpp"

namespace pfe::batch {

// An element a + b·w + c·w² of the cyclotomic subgroup, with a, b and c in Fp4 = Fp2[s], s = w³,
// kept as b and c alone (Karabina, "Squaring in cyclotomic subgroups", 2013).
struct Compressed {
    Fp2 b0, b1, c0, c1;

    // b ← 3·s·c² + 2·conjugate(b), c ← 3·b² - 2·conjugate(c)
    void square() {
        Fp2 bb0, bb1, cc0, cc1;
        square_in_fp4(bb0, bb1, b0, b1);
        square_in_fp4(cc0, cc1, c0, c1);
        times_xi(cc1, cc1);
        add(b0, cc1, b0);
        sub(b1, cc0, b1);
        sub(c0, bb0, c0);
        add(c1, bb1, c1);
        for (auto [out, term] : {std::pair{&b0, &cc1}, {&b1, &cc0}, {&c0, &bb0}, {&c1, &bb1}}) {
            add(*out, *out, *out);
            add(*out, *out, *term);
        }
    }

    void square(int times) {
        if (lanes::chosen)
            return lanes::chosen->for_count(4).square_compressed(this, times);
        while (times-- > 0)
            square();
    }

    // Takes the inverse of 4·b0.
    Fp12 expand(const Fp2 &inverse) const {
        const Fp2 a1 = (times_xi(c1 * c1) + triple(c0 * c0) - b1 - b1) * inverse;
        const Fp2 a0 = times_xi((a1 + a1) * a1 + b0 * c1 - triple(b1 * c0)) + one<Fp2>();
        return {{{{a0, c0, b1}}, {{b0, a1, c1}}}};
    }

  private:
    static void square_in_fp4(Fp2 &low, Fp2 &high, const Fp2 &x, const Fp2 &y) {
        Fp2 xx, yy;
        sqr(xx, x);
        sqr(yy, y);
        add(high, x, y);
        sqr(high, high);
        sub(high, high, xx);
        sub(high, high, yy);
        times_xi(low, yy);
        add(low, low, xx);
    }
};

// f^z, in the cyclotomic subgroup. False if a power cannot be expanded, as for f = 1.
inline bool raise_to_z(Fp12 &out, const Fp12 &f) {
    constexpr int SPARSE_BITS[] = {16, 48, 57}; // the set bits of -z above these are close together
    static_assert(Bls12381::Z % (1ull << 58) == (1ull << 16 | 1ull << 48 | 1ull << 57));
    Compressed power{f.fp6[1].fp2[0], f.fp6[0].fp2[2], f.fp6[0].fp2[1], f.fp6[1].fp2[2]}, kept[3];
    Fp2 inverses[3];
    int bit = 0;
    for (int i = 0; i < 3; i++) {
        power.square(SPARSE_BITS[i] - bit);
        bit = SPARSE_BITS[i];
        if (when_equal(power.b0, Fp2{}))
            return false;
        kept[i] = power;
        inverses[i] = triple(power.b0) + power.b0;
    }
    Fp scratch[6];
    invert_all(inverses, 3, scratch);
    Fp12 square = kept[2].expand(inverses[2]);
    mul(out, kept[0].expand(inverses[0]), kept[1].expand(inverses[1]));
    mul(out, out, square);
    while (++bit < 64) {
        blst_fp12_cyclotomic_sqr(&square, &square);
        if (Bls12381::Z >> bit & 1)
            mul(out, out, square);
    }
    negate(out);
    return true;
}

// The exponent is (p⁶ - 1)·(p² + 1) times (z - 1)²·(z + p)·(z² + p² - 1) + 3 (Hayashida, Hayasaka
// and Teruya, 2020).
inline void final_exponentiation(GT &out, const Fp12 &miller) {
    auto product = [](Fp12 a, const Fp12 &b) { return mul(a, a, b), a; };
    auto conjugate = [](Fp12 a) { return negate(a), a; };
    auto frobenius = [](Fp12 a, size_t n) { return blst_fp12_frobenius_map(&a, &a, n), a; };
    bool expanded = true;
    auto to_z = [&](Fp12 a) { return expanded = expanded && raise_to_z(a, a), a; };

    Fp12 f, t;
    blst_fp12_inverse(&f, &miller);
    f = product(f, conjugate(miller));
    f = product(f, frobenius(f, 2));
    t = product(to_z(f), conjugate(f));
    t = product(to_z(t), conjugate(t));
    t = product(to_z(t), frobenius(t, 1));
    t = product(product(to_z(to_z(t)), frobenius(t, 2)), conjugate(t));
    blst_fp12_cyclotomic_sqr(&out, &f);
    out = product(product(out, f), t);
    if (!expanded)
        blst_final_exp(&out, &miller);
}

} // namespace pfe::batch
