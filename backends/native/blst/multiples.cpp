// Multiples by secret scalars, in constant time.
#include "affine.hpp"
#include "common/parallel.hpp"
#include "forms.hpp"
#include "lookup.hpp"
#include "scalars.hpp"

using namespace pfe;

namespace {

static_assert(size_t(1) << (MOST_WINDOW - 1) <= MOST_ENTRIES);

// A scalar k as ±Σ dᵢ·2^(bits·i), with every digit dᵢ odd, so that none is zero (Joye and Tunstall,
// AFRICACRYPT 2009). An even k is written as -(q - k), and so zero as -q.
struct OddDigits {
    limb_t odd[5];
    uint64_t negated;
    Mask rounded_up;

    // For a k that fits in int64. An even magnitude is rounded up, and the caller takes one off.
    void set_small(const Scalar &k) {
        blst_uint64_from_fr(odd, &k);
        const Mask negative = ~mask_if_zero(odd[3]);
        const limb_t size = (odd[0] & ~negative) | ((BLS12_381_r[0] - odd[0]) & negative);
        negated = negative & 1;
        rounded_up = mask_of_bit(~size & 1);
        odd[0] = size | 1;
        odd[1] = odd[2] = odd[3] = odd[4] = 0;
    }

    void set(const Scalar &k) {
        limb_t plain[4];
        blst_uint64_from_fr(plain, &k);
        negated = ~plain[0] & 1;
        const Mask mask = mask_of_bit(negated);
        uint64_t borrow = 0;
        for (int i = 0; i < 4; i++) {
            const auto difference = (unsigned __int128)BLS12_381_r[i] - plain[i] - borrow;
            borrow = uint64_t(difference >> 64) & 1;
            odd[i] = (plain[i] & ~mask) | (uint64_t(difference) & mask);
        }
        odd[4] = 0;
        wipe(plain, sizeof plain);
    }

    // With b the `bits` bits above bit bits·i, digit i is 2b + 1 - 2^bits, and the last one 2b + 1.
    // Gives the digit's entry in its window, and whether to negate that.
    void get(Windows windows, size_t i, uint32_t &index, uint32_t &negate) const {
        const size_t start = windows.bits * i + 1, limb = start / 64, shift = start % 64;
        const uint64_t b = odd[limb] >> shift | odd[limb + 1] << 1 << (63 - shift);
        const uint64_t negative = i + 1 == windows.count() ? 0 : ~b >> (windows.bits - 1) & 1;
        index = uint32_t((b ^ mask_of_bit(negative)) & (windows.entries() - 1));
        negate = uint32_t(negative ^ negated);
    }
};

/* multiply_fixed: one piece of out = s·a, for points with tables of multiples.
 *
 * Work:  one entry is fetched for each window of each scalar, and neighbours are summed in a tree,
 *        with one inversion a level. The piece runs along rows if each row shares a table, and
 *        otherwise down columns, which often do.
 * Edges: a sum over some of the windows is a power of two times an odd number below q, and so are
 *        the sum and the difference of two neighbours. Only at the root can the two be equal or
 *        opposite, so only the root needs the complete formula. The identity has the generator's
 *        table, and its results are cleared.
 * int64: only the first quarter of the windows is used. The root then adds their sum to ∓a, if the
 *        scalar was rounded up, or else to the identity.
 */
template <class Point>
void multiply_fixed(const pfe_array &out, const pfe_array &a, const pfe_array &s, size_t begin,
                    size_t end) {
    const bool small = s.form == PFE_FITS_INT64;
    const Windows windows{size_t(a.form)}, used{windows.bits, small ? 64 : windows.scalar_bits};
    const size_t count = end - begin, width = used.count() + small, height = rows(out);
    auto place = [&](const pfe_array &array, size_t i) {
        const size_t index = begin + i;
        return a.stride[3] == 0 ? position(array, index / columns(out), index % columns(out))
                                : position(array, index % height, index / height);
    };

    Scratch<OddDigits> digits(count);
    std::vector<const Point *> tables(count);
    for (size_t i = 0; i < count; i++) {
        const Scalar &k = static_cast<const Scalar *>(s.data)[place(s, i)];
        small ? digits[i].set_small(k) : digits[i].set(k);
        tables[i] = static_cast<const Point *>(a.tables) + place(a, i) * windows.points();
    }
    Scratch<Point> terms(count * width);
    Scratch<uint32_t> indices(count + 7), signs(count);
    std::fill_n(&indices[count], 7, 0);
    for (size_t w = 0; w < used.count(); w++) {
        for (size_t i = 0; i < count; i++)
            digits[i].get(used, w, indices[i], signs[i]);
        for (size_t i = 0, next = 0; i < count; i = next) {
            while (next < count && tables[next] == tables[i])
                next++;
            look_up(&terms[i * width + w], width, tables[i] + w * windows.entries(),
                    windows.entries(), &indices[i], next - i);
        }
        for (size_t i = 0; i < count; i++)
            negate_if(signs[i], terms[i * width + w].y);
    }
    for (size_t i = 0; small && i < count; i++) {
        Point &correction = terms[i * width + width - 1] = *tables[i];
        negate_if(digits[i].negated ^ 1, correction.y);
        assign_if(~digits[i].rounded_up, correction, Point{});
    }

    Adder<Point> adder(count * (width / 2));
    size_t step = 1;
    for (; (small ? step : 2 * step) < used.count(); step *= 2) {
        for (Point *t = terms.data(); t != terms.data() + count * width; t += width)
            for (size_t w = 0; w + step < used.count(); w += 2 * step)
                adder.add_distinct(t[w], t[w], t[w + step]);
        adder.flush();
    }
    for (Point *t = terms.data(); t != terms.data() + count * width; t += width)
        adder.add_any(t[0], t[0], t[small ? width - 1 : step]);
    adder.flush();

    for (size_t i = 0; i < count; i++) {
        const bool vanishes = is_identity(static_cast<const Point *>(a.data)[place(a, i)]);
        static_cast<Point *>(out.data)[place(out, i)] = vanishes ? Point{} : terms[i * width];
    }
}

template <class Point>
void fill_tables(const pfe_array &a, size_t begin, size_t end) {
    using C = Curve<Point>;
    const Windows windows{size_t(a.form)};
    std::vector<typename C::Jacobian> powers; // for each window, its first entry and twice that
    std::vector<Point *> starts;
    for (size_t i = begin; i < end; i++) {
        const Point &point = element_of<Point>(a, i);
        const ptrdiff_t number = &point - static_cast<const Point *>(a.data);
        typename C::Jacobian power;
        C::from_affine(&power, is_identity(point) ? C::generator() : &point);
        for (size_t bit = 0; bit < windows.count() * windows.bits; bit++) {
            if (bit % windows.bits < 2)
                powers.push_back(power);
            C::twice(&power, &power);
        }
        for (size_t w = 0; w < windows.count(); w++)
            starts.push_back(static_cast<Point *>(a.tables) + number * windows.points() +
                             w * windows.entries());
    }
    const std::vector<Point> affine = to_affine<Point>(powers);
    Adder<Point> adder(starts.size());
    for (size_t w = 0; w < starts.size(); w++)
        starts[w][0] = affine[2 * w];
    for (size_t entry = 1; entry < windows.entries(); entry++) {
        for (size_t w = 0; w < starts.size(); w++)
            adder.add_distinct(starts[w][entry], starts[w][entry - 1], affine[2 * w + 1]);
        adder.flush();
    }
}

void multiply(Scalar &out, const Scalar &a, const Scalar &k) { blst_fr_mul(&out, &a, &k); }

template <class Point>
void multiply(Point &out, const Point &a, const Scalar &k) {
    blst_scalar bytes;
    blst_scalar_from_fr(&bytes, &k);
    typename Curve<Point>::Jacobian point;
    Curve<Point>::from_affine(&point, &a);
    Curve<Point>::multiply(&point, &point, &bytes);
    out = {point.x, point.y};
    assign_if(mask_if_equal(point.z, decltype(point.z){}), out, Point{});
    wipe(&bytes, sizeof bytes);
}

// Fixed windows of four bits.
void multiply(GT &out, const GT &a, const Scalar &k) {
    GT powers[16] = {one<GT>(), a}, entry;
    for (int i = 2; i < 16; i++)
        mul(powers[i], powers[i - 1], a);
    limb_t plain[4];
    blst_uint64_from_fr(plain, &k);
    out = one<GT>();
    for (int window = 63; window >= 0; window--) {
        for (int i = 0; i < 4; i++)
            blst_fp12_cyclotomic_sqr(&out, &out);
        look_up(entry, powers, 16, plain[window / 16] >> (window % 16 * 4) & 15);
        mul(out, out, entry);
    }
    wipe(plain, sizeof plain);
    wipe(&entry, sizeof entry);
}

GT *table_of(const pfe_array &a, const GT &element) {
    const ptrdiff_t number = &element - static_cast<const GT *>(a.data);
    return static_cast<GT *>(a.tables) + number * Windows{size_t(a.form)}.points();
}

void fill_target_tables(const pfe_array &a, size_t begin, size_t end) {
    const Windows windows{size_t(a.form)};
    for (size_t i = begin; i < end; i++) {
        GT power = element_of<GT>(a, i), *entry = table_of(a, element_of<GT>(a, i)), square;
        for (size_t w = 0; w < windows.count(); w++) {
            blst_fp12_cyclotomic_sqr(&square, &power);
            *entry++ = power;
            for (size_t e = 1; e < windows.entries(); e++, entry++)
                mul(*entry, entry[-1], square);
            mul(power, power, entry[-1]);
        }
    }
}

void multiply_by_table(GT &out, const GT *table, Windows windows, const Scalar &k) {
    OddDigits digits;
    GT entry;
    digits.set(k);
    out = one<GT>();
    for (size_t w = 0; w < windows.count(); w++) {
        uint32_t index, negate;
        digits.get(windows, w, index, negate);
        look_up(entry, table + w * windows.entries(), windows.entries(), index);
        for (Fp2 &coefficient : entry.fp6[1].fp2)
            negate_if(negate, coefficient);
        mul(out, out, entry);
    }
    wipe(&digits, sizeof digits);
    wipe(&entry, sizeof entry);
}

} // namespace

pfe_status pfe::prepare_multiples(pfe_call *call, const pfe_array &points) {
    const auto fill = points.kind == PFE_G1   ? fill_tables<G1>
                      : points.kind == PFE_G2 ? fill_tables<G2>
                                              : fill_target_tables;
    return parallel(call, elements(points), 4,
                    [&](size_t begin, size_t end) { fill(points, begin, end); });
}

pfe_status pfe_multiply(pfe_call *call, const pfe_array *out, const pfe_array *a,
                        const pfe_array *s) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        if constexpr (is_point<T>) {
            const size_t cheaper = s->form == PFE_FITS_INT64 ? 4 : 1;
            if (has_multiples(*a))
                return parallel(
                    call, elements(*out),
                    fair_grain(call, elements(*out), 16 * cheaper, 56 * cheaper),
                    [&](size_t begin, size_t end) { multiply_fixed<T>(*out, *a, *s, begin, end); });
        }
        auto work = [&](size_t, T &product, const T &x, const Scalar &k) {
            if constexpr (std::is_same_v<T, GT>)
                if (has_multiples(*a))
                    return multiply_by_table(product, table_of(*a, x), {size_t(a->form)}, k);
            multiply(product, x, k);
        };
        const size_t grain = std::is_same_v<T, Scalar> ? CHEAP_GRAIN : 2;
        return each_element<T, T, Scalar>(call, grain, work, out, a, s);
    });
}
