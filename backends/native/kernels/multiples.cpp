// Multiples by secret scalars, and the tables for them. On a CPU they take constant time.
#include "arithmetic/digits.hpp"
#include "finish.hpp"

using namespace pfe;

namespace {

PFE_SHARED Windows windows_of(int form) { return {size_t(form)}; }

template <class T>
PFE_SHARED T *table_of(const pfe_array &a, size_t index) {
    const ptrdiff_t number = &element_of<T>(a, index) - static_cast<T *>(a.data);
    return static_cast<T *>(a.tables) + number * windows_of(a.form).points();
}

// For any element, with complete formulas. Narrower windows keep GT's table off most of the stack.
template <class T>
struct Multiply {
    pfe_array a, s;

    PFE_SHARED SumOf<T> operator()(size_t i) const {
        using L = Law<T>;
        const auto &scalar = element_of<Scalar<typename T::Curve>>(s, i);
        if constexpr (is_scalar<T>) {
            return element_of<T>(a, i) * scalar;
        } else {
            constexpr int BITS = is_point<T> ? 3 : 2, ENTRIES = 1 << BITS;
            const auto k = scalar.plain();
            SumOf<T> small[ENTRIES], total = small[0] = L::start(L::identity());
            small[1] = L::start(element_of<T>(a, i));
            PFE_ROLLED
            for (int d = 2; d < ENTRIES; d++)
                small[d] = L::add(small[d - 1], small[1]);
            PFE_ROLLED
            for (int start = 254 / BITS * BITS; start >= 0; start -= BITS) {
                PFE_ROLLED
                for (int bit = 0; bit < BITS; bit++)
                    total = L::twice(total);
                total = L::add(total, pick(small, ENTRIES, k.bits(start, BITS)));
            }
            return total;
        }
    }
};

/* MultiplyFixed: one thread for each multiple of a point that has a table.
 *
 * Until the last window, the running sum and the next entry are odd and even multiples whose sum
 * and difference are below the order of either curve, so they are never equal or opposite. The
 * identity's table is all zeros, and its results are cleared.
 */
template <class T>
struct MultiplyFixed {
    pfe_array a, s;

    PFE_SHARED SumOf<T> operator()(size_t index) const {
        using S = Scalar<typename T::Curve>;
        constexpr typename S::Plain order = S::modulus();
        const bool small = s.form == PFE_FITS_INT64;
        OddDigits digits;
        digits.set(element_of<S>(s, index).plain(), order, small);

        const Windows used = windows_of(a.form).used_by(s);
        const size_t count = used.count(), entries = used.entries();
        const T *table = table_of<T>(a, index);
        auto entry_of = [&](size_t i) {
            Word negate;
            T entry = pick(table + i * entries, entries, digits.entry(used, i, negate));
            replace_when(negate, entry.y, -entry.y);
            return entry;
        };
        using F = typename T::Coordinate;
        const T start = entry_of(0);
        Xyzz<F> running{start.x, start.y, F::one(), F::one()};
        size_t i = 1;
        PFE_ROLLED
        for (; i < count && (i + 1) * a.form < 254; i++)
            running.add_distinct(entry_of(i));
        SumOf<T> total = running.projective();
        PFE_ROLLED
        for (; i < count; i++)
            total = total + Law<T>::start(entry_of(i));
        if (small) {
            T correction = *table;
            replace_when(~digits.negated, correction.y, -correction.y);
            replace_when(~digits.when_rounded_up(), correction, T{});
            total = total + Law<T>::start(correction);
        }
        replace_when(when_identity(element_of<T>(a, index)), total.z, F{});
        return total;
    }
};

// One thread for each point: the first entry of each of its windows.
template <class T>
struct WindowBases {
    pfe_array a;
    SumOf<T> *bases;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        SumOf<T> power = Law<T>::start(element_of<T>(a, first + i));
        for (size_t w = 0; w < windows_of(a.form).count(); w++) {
            bases[i * windows_of(a.form).count() + w] = power;
            for (int bit = 0; bit < a.form; bit++)
                power = power.doubled();
        }
    }
};

// One thread for each window. Its entries share an inversion: each is first scaled by the product
// of the z's before it, and then by the inverse of the product up to its own.
template <class T>
struct FillWindow {
    pfe_array a;
    const SumOf<T> *bases;
    size_t first;

    PFE_SHARED void operator()(size_t i) const {
        using F = typename T::Coordinate;
        const size_t count = windows_of(a.form).count(), entries = windows_of(a.form).entries();
        T *window = table_of<T>(a, first + i / count) + i % count * entries;
        F z[1 << (MOST_WINDOW - 1)], product = F::one();
        SumOf<T> multiple = bases[i];
        const SumOf<T> step = multiple.doubled();
        PFE_ROLLED
        for (size_t e = 0; e < entries; e++, multiple = multiple + step) {
            window[e] = {multiple.x * product, multiple.y * product};
            product = product * (z[e] = multiple.z);
        }
        product = product.inverse();
        PFE_ROLLED
        for (size_t e = entries; e-- > 0; product = product * z[e])
            window[e] = {window[e].x * product, window[e].y * product};
    }
};

// Where each form starts to repay the time that it takes to make.
constexpr size_t USES_FOR_LINES = 3, USES_FOR_MERGED = 32;
constexpr size_t USES_FOR_WINDOW[] = {0, 0, 0, 4, 12, 48, 256};

} // namespace

size_t pfe_table_size(pfe_curve curve, pfe_kind kind, int form) {
    PFE_HAND_OVER(curve, true, table_size(kind, form));
    if (form < LEAST_WINDOW)
        return form == PLAIN ? 0 : pairing_table_size(curve, form);
    return windows_of(form).points() * pfe_element_size(curve, kind);
}

int pfe_choose_form(pfe_curve curve, pfe_kind kind, pfe_purpose purpose, size_t points, size_t uses,
                    size_t budget) {
    PFE_HAND_OVER(curve, are_points(kind), choose_form(kind, purpose, points, uses, budget));
    auto fits = [&](int form) { return points <= budget / pfe_table_size(curve, kind, form); };
    if (purpose == PFE_FOR_PAIRING && kind == PFE_G2 && uses >= USES_FOR_MERGED && fits(MERGED))
        return MERGED;
    if (purpose == PFE_FOR_PAIRING)
        return kind == PFE_G2 && uses >= USES_FOR_LINES && fits(LINES) ? LINES : PLAIN;
    for (int bits = MOST_WINDOW; bits >= LEAST_WINDOW; bits--)
        if ((kind == PFE_G1 || kind == PFE_G2) && uses >= USES_FOR_WINDOW[bits] && fits(bits))
            return bits;
    return PLAIN;
}

pfe_status pfe_prepare(pfe_call *call, const pfe_array *a) {
    PFE_HAND_OVER(call->curve, a->form >= LEAST_WINDOW, prepare_multiples(call, *a));
    PFE_HAND_OVER(call->curve, true, prepare_pairing(call, *a));
    if (a->form < LEAST_WINDOW)
        return prepare_for_pairing(call, *a);
    return with_kind(call, a->kind, [&](auto kind) {
        using T = decltype(kind);
        if constexpr (is_point<T>) {
            const size_t windows = windows_of(a->form).count();
            in_tiles(
                call, elements(*a), windows * sizeof(SumOf<T>), [&](size_t first, size_t count) {
                    const Buffer<SumOf<T>> bases(count * windows);
                    launch(call, count, 200 * SUM_COST<T>, WindowBases<T>{*a, bases.get(), first});
                    launch(call, count * windows, INVERSE_COST + 32 * SUM_COST<T>,
                           FillWindow<T>{*a, bases.get(), first});
                });
        }
    });
}

pfe_status pfe_multiply(pfe_call *call, const pfe_array *out, const pfe_array *a,
                        const pfe_array *s) {
    PFE_HAND_OVER(call->curve, a->form >= LEAST_WINDOW, multiply(call, *out, *a, *s));
    PFE_HAND_OVER(call->curve, batch::repays_ladder(a->kind, elements(*a) / call->threads),
                  multiply_by_ladder(call, *out, *a, *s));
    return with_kind(call, out->kind, [&](auto kind) {
        using T = decltype(kind);
        if constexpr (is_point<T>) {
            if (a->form >= LEAST_WINDOW)
                return each_sum<T>(call, *out,
                                   2 * windows_of(a->form).used_by(*s).count() * SUM_COST<T>,
                                   MultiplyFixed<T>{*a, *s});
        }
        each_sum<T>(call, *out, is_scalar<T> ? 1 : 500 * SUM_COST<T>, Multiply<T>{*a, *s});
    });
}
