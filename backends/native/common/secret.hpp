// Memory that holds secrets.
#pragma once

#include <cstring>
#include <memory>

namespace pfe {

inline void wipe(void *memory, size_t bytes) {
    std::memset(memory, 0, bytes);
    __asm__ __volatile__("" : : "r"(memory) : "memory");
}

// Uninitialised working memory, wiped when it goes out of scope.
template <class T>
class Scratch {
  public:
    explicit Scratch(size_t count) : items_(new T[count]), count_(count) {}
    ~Scratch() { wipe(items_.get(), count_ * sizeof(T)); }
    T &operator[](size_t i) { return items_[i]; }
    T *data() { return items_.get(); }

  private:
    std::unique_ptr<T[]> items_;
    size_t count_;
};

} // namespace pfe
