// An order of the multiples s·a in which those of one point come together.
#pragma once

#include "common/interface.hpp"

namespace pfe::batch {

// It runs along rows if each row has one point, and otherwise down columns, which often do.
class SharedPoints {
  public:
    SharedPoints(const pfe_array &points, size_t begin)
        : along_rows_(points.stride[3] == 0), rows_(rows(points)), columns_(columns(points)),
          begin_(begin) {}

    // The number, in an array's memory, of the element that comes ith after `begin`.
    ptrdiff_t place(const pfe_array &array, size_t i) const {
        const size_t index = begin_ + i;
        return along_rows_ ? position(array, index / columns_, index % columns_)
                           : position(array, index % rows_, index / rows_);
    }

    template <class T>
    T &element(const pfe_array &array, size_t i) const {
        return static_cast<T *>(array.data)[place(array, i)];
    }

  private:
    bool along_rows_;
    size_t rows_, columns_, begin_;
};

} // namespace pfe::batch
