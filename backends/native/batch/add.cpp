// Sums of points, element by element. Constant time.
#include "affine.hpp"
#include "common/parallel.hpp"

namespace pfe::batch {

pfe_status add(pfe_call *call, const pfe_array &out, const pfe_array &a, const pfe_array &b) {
    return with_point(out.kind, [&](auto kind) {
        using Point = decltype(kind);
        return parallel(call, elements(out), 512, [&](size_t begin, size_t end) {
            Adder<Point> adder(end - begin);
            Cursor<Point> sums(out, begin), left(a, begin), right(b, begin);
            for (size_t i = begin; i < end; i++)
                adder.add_any(sums.next(), left.next(), right.next());
            adder.flush();
        });
    });
}

} // namespace pfe::batch
