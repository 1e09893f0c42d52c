// Multiples by secret scalars, in constant time.
#include "batch/lookup.hpp"
#include "common/parallel.hpp"
#include "forms.hpp"
#include "scalars.hpp"

using namespace pfe;
using namespace pfe::batch;

namespace {

void multiply(Scalar &out, const Scalar &a, const Scalar &k) { blst_fr_mul(&out, &a, &k); }

template <class Point>
void multiply(Point &out, const Point &a, const Scalar &k) {
    blst_scalar bytes;
    blst_scalar_from_fr(&bytes, &k);
    typename Curve<Point>::Jacobian point;
    Curve<Point>::from_affine(&point, &a);
    Curve<Point>::multiply(&point, &point, &bytes);
    out = {point.x, point.y};
    replace_when(when_equal(point.z, decltype(point.z){}), out, Point{});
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
    set_digits(digits, k, false);
    out = one<GT>();
    for (size_t w = 0; w < windows.count(); w++) {
        Word negate;
        const uint32_t index = uint32_t(digits.entry(windows, w, negate));
        look_up(entry, table + w * windows.entries(), windows.entries(), index);
        for (Fp2 &coefficient : entry.fp6[1].fp2)
            negate_if(negate & 1, coefficient);
        mul(out, out, entry);
    }
    wipe(&digits, sizeof digits);
    wipe(&entry, sizeof entry);
}

} // namespace

pfe_status pfe::batch::prepare_target_multiples(pfe_call *call, const pfe_array &a) {
    return parallel(call, elements(a), 4,
                    [&](size_t begin, size_t end) { fill_target_tables(a, begin, end); });
}

pfe_status pfe_multiply(pfe_call *call, const pfe_array *out, const pfe_array *a,
                        const pfe_array *s) {
    return with_kind(out->kind, [&](auto kind) {
        using T = decltype(kind);
        if (batch::is_point<T> && has_multiples(*a))
            return batch::multiply(call, *out, *a, *s);
        if (repays_ladder(a->kind, elements(*a) / call->threads))
            return multiply_by_ladder(call, *out, *a, *s);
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
