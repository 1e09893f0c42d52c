// The steps of the Miller loop, in order.
#pragma once

#include "common/interface.hpp"
#include "curves.hpp"

namespace pfe {

enum class Step { DOUBLE, ADD, SUBTRACT, FROBENIUS, MINUS_FROBENIUS_SQUARED, END };

template <class C>
class Schedule {
  public:
    PFE_SHARED constexpr Step next() {
        if (last_ == Step::DOUBLE && (C::LOOP_PLUS | C::LOOP_MINUS) >> bit_ & 1)
            return last_ = C::LOOP_PLUS >> bit_ & 1 ? Step::ADD : Step::SUBTRACT;
        if (bit_ > 0) {
            bit_--;
            return last_ = Step::DOUBLE;
        }
        if (!C::IS_BN || last_ == Step::MINUS_FROBENIUS_SQUARED)
            return Step::END;
        return last_ = last_ == Step::FROBENIUS ? Step::MINUS_FROBENIUS_SQUARED : Step::FROBENIUS;
    }

    static PFE_SHARED constexpr size_t length() {
        size_t count = 0;
        for (Schedule schedule; schedule.next() != Step::END;)
            count++;
        return count;
    }

  private:
    int bit_ = C::LOOP_BITS;
    Step last_ = Step::ADD;
};

} // namespace pfe
