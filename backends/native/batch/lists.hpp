// Sums of lists of public points.
#pragma once

#include "affine.hpp"

#include <algorithm>
#include <numeric>

namespace pfe::batch {

// Lists of points, each of which is replaced by its sum. All the lists share each inversion.
template <class Point>
class Lists {
  public:
    // visit(put) must call put(list, point, negative) for each member, alike both times it is run.
    template <class Visit>
    Lists(size_t lists, Visit visit, Adder<Point> &adder) : starts_(lists + 1) {
        visit([&](size_t list, const Point &, bool) { starts_[list + 1]++; });
        const size_t longest = *std::max_element(starts_.begin(), starts_.end());
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        points_.reset(new Point[starts_.back()]);
        std::vector<size_t> ends = starts_;
        visit([&](size_t list, const Point &point, bool negative) {
            Point &member = points_[ends[list]++] = point;
            if (negative)
                negate(member);
        });
        for (size_t step = 1; step < longest; step *= 2) {
            for (size_t list = 0; list < lists; list++)
                for (size_t i = starts_[list]; i + step < ends[list]; i += 2 * step)
                    adder.add_public(points_[i], points_[i], points_[i + step]);
            adder.flush();
        }
    }

    // Null for an empty list.
    const Point *sum(size_t list) const {
        return starts_[list] == starts_[list + 1] ? nullptr : &points_[starts_[list]];
    }

  private:
    std::vector<size_t> starts_;
    std::unique_ptr<Point[]> points_;
};

} // namespace pfe::batch
