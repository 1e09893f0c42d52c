// Tools for data on which no branch or address may depend.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>

namespace pfe {

using Mask = uint64_t; // all ones or all zeros

// Hides a value from the optimiser, which could otherwise turn masking back into a branch.
inline uint64_t opaque(uint64_t value) {
    __asm__("" : "+r"(value));
    return value;
}

inline Mask mask_of_bit(uint64_t bit) { return opaque(0 - bit); }
inline Mask mask_if_zero(uint64_t word) { return mask_of_bit((~word & (word - 1)) >> 63); }

template <class T>
uint64_t word_of(const T &value, size_t i) {
    uint64_t word;
    std::memcpy(&word, reinterpret_cast<const char *>(&value) + 8 * i, 8);
    return word;
}

template <class T>
Mask mask_if_equal(const T &a, const T &b) {
    uint64_t difference = 0;
    for (size_t i = 0; i < sizeof(T) / 8; i++)
        difference |= word_of(a, i) ^ word_of(b, i);
    return mask_if_zero(difference);
}

template <class T>
void assign_if(Mask mask, T &out, const T &value) {
    for (size_t i = 0; i < sizeof(T) / 8; i++) {
        const uint64_t word = (word_of(out, i) & ~mask) | (word_of(value, i) & mask);
        std::memcpy(reinterpret_cast<char *>(&out) + 8 * i, &word, 8);
    }
}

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
