/* Maps that multiply a point by a large number λ for the cost of a product or two (Gallant, Lambert
 * and Vanstone, 2001; Galbraith, Lin and Scott, 2009).
 *
 * λ is even, and a scalar has PARTS digits to that base, each of at most 256/PARTS bits.
 */
#pragma once

#include "arithmetic/tower.hpp"
#include "signed_bits.hpp"

namespace pfe::batch {

template <class Point, class C = Parameters>
struct Endomorphism;

inline OwnScalar curve_parameter() { return OwnScalar::from_plain({{Parameters::Z}}); }

template <class C>
struct Endomorphism<G1, C> {
    // BN254 has such a map too, but its λ is too large to be a base. So there all of a scalar is
    // one part, and neither function below has any effect.
    static constexpr size_t PARTS = lanes::G1_PARTS<C>;

    static OwnScalar lambda() { return curve_parameter().squared(); }

    G1 operator()(G1 point) const {
        if constexpr (!C::IS_BN) {
            constexpr auto beta = pfe::Fp<C>::constant(C::BETA);
            mul(point.x, point.x, same_bytes<Fp>(beta));
            negate(point);
        }
        return point;
    }
};

// The Frobenius map on the twist multiplies by p. That is 6z² on BN254, and -|z| on BLS12-381.
template <class C>
struct Endomorphism<G2, C> {
    static constexpr size_t PARTS = lanes::G2_PARTS<C>;

    static OwnScalar lambda() {
        return C::IS_BN ? times<6>(curve_parameter().squared()) : curve_parameter();
    }

    Endomorphism() {
        constexpr auto frobenius = pfe::Fp2<C>::constant(C::FROBENIUS[0], C::FROBENIUS[1]);
        Fp2 w = same_bytes<Fp2>(frobenius);
        if constexpr (!C::IS_BN) { // an M-type twist divides by these factors
            Fp scratch[2];
            invert_all(&w, 1, scratch);
        }
        sqr(for_x_, w);
        mul(for_y_, for_x_, w);
        negate_if(!C::IS_BN, for_y_);
    }

    G2 operator()(G2 point) const {
        negate_if(1, parts<Fp>(point.x)[1]);
        negate_if(1, parts<Fp>(point.y)[1]);
        mul(point.x, point.x, for_x_);
        mul(point.y, point.y, for_y_);
        return point;
    }

  private:
    Fp2 for_x_, for_y_;
};

// Cuts secret scalars into the signed bits of their digits to the base λ. Constant time.
template <class Point>
class Splitter {
    static constexpr size_t PARTS = Endomorphism<Point>::PARTS, WORDS = 4 / PARTS;
    static constexpr int BITS = 256 / PARTS;

  public:
    Splitter() {
        constexpr OwnScalar radix = OwnScalar::constant("1", BITS);
        OwnScalar power = OwnScalar::one(), powers{};
        for (size_t part = 0; part < PARTS; part++) {
            const Number<4> plain = power.plain();
            std::copy_n(plain.w, 4 - WORDS, divisors_[part].w + WORDS);
            powers = powers + power;
            power = power * Endomorphism<Point>::lambda();
        }
        total_ = powers * radix - powers;
    }

    // Part j has the bits from j·BITS on. Each is a quotient, by long division.
    void split(Number<4> &out, const Scalar &k) const {
        Number<4> rest = halfway(k, total_), less;
        out = {};
        for (size_t part = PARTS - 1; part > 0; part--) {
            Number<4> divisor = divisors_[part];
            for (int bit = BITS - 1; bit >= 0; bit--) {
                divisor = divisor.halved();
                const Word fits = ~subtract_words<4>(less.w, rest.w, divisor.w);
                replace_when(fits, rest, less);
                out.w[part * WORDS + bit / 64] |= (fits & 1) << bit % 64;
            }
        }
        std::copy_n(rest.w, WORDS, out.w);
        wipe(&rest, sizeof rest);
        wipe(&less, sizeof less);
    }

  private:
    Number<4> divisors_[PARTS] = {}; // λ^j·2^BITS
    OwnScalar total_;
};

} // namespace pfe::batch
