// The C interface, exported, and typed access to its arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {
#include "pfe.h"
}
#pragma GCC visibility pop

// Marks code that a GPU may run too. A PFE_OUTLINED function is never inlined there: with all of
// the tower inlined, compile time and instruction-cache misses explode.
#ifdef __CUDACC__
#define PFE_SHARED __host__ __device__
#define PFE_OUTLINED __host__ __device__ __noinline__
#else
#define PFE_SHARED
#define PFE_OUTLINED __attribute__((noinline))
#endif

namespace pfe {

PFE_SHARED inline size_t columns(const pfe_array &a) { return a.shape[3]; }
PFE_SHARED inline size_t rows(const pfe_array &a) { return a.shape[0] * a.shape[1] * a.shape[2]; }
PFE_SHARED inline size_t elements(const pfe_array &a) { return rows(a) * columns(a); }
PFE_SHARED inline size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }
PFE_SHARED inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
PFE_SHARED inline uint64_t magnitude(int64_t value) {
    return value < 0 ? 0 - uint64_t(value) : value;
}

// The number, in the array's memory, of the first element of a row.
PFE_SHARED inline ptrdiff_t row_start(const pfe_array &a, size_t row) {
    if (row < a.shape[2]) // as it mostly is, which saves the divisions
        return a.offset + ptrdiff_t(row) * a.stride[2];
    const size_t plane = row / a.shape[2];
    return a.offset + ptrdiff_t(plane / a.shape[1]) * a.stride[0] +
           ptrdiff_t(plane % a.shape[1]) * a.stride[1] + ptrdiff_t(row % a.shape[2]) * a.stride[2];
}

PFE_SHARED inline ptrdiff_t position(const pfe_array &a, size_t row, size_t column) {
    return row_start(a, row) + ptrdiff_t(column) * a.stride[3];
}

template <class T>
struct Row {
    T *first;
    ptrdiff_t stride;
    PFE_SHARED T &operator[](size_t column) const { return first[ptrdiff_t(column) * stride]; }
};

template <class T>
PFE_SHARED Row<T> row_of(const pfe_array &a, size_t row) {
    return {static_cast<T *>(a.data) + row_start(a, row), a.stride[3]};
}

template <class T>
PFE_SHARED T &element_of(const pfe_array &a, size_t index) {
    return row_of<T>(a, index / columns(a))[index % columns(a)];
}

// Steps through an array in row order, without a division for each element.
template <class T>
class Cursor {
  public:
    Cursor(const pfe_array &array, size_t index)
        : array_(array), row_(index / columns(array)), column_(index % columns(array)),
          current_(row_of<T>(array, row_)) {}

    T &next() {
        if (column_ == columns(array_)) {
            current_ = row_of<T>(array_, ++row_);
            column_ = 0;
        }
        return current_[column_++];
    }

  private:
    const pfe_array &array_;
    size_t row_, column_;
    Row<T> current_;
};

} // namespace pfe
