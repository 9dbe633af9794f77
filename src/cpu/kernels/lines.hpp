#pragma once

#include "core/loop_plan.hpp"

namespace tenon::cpu {

/// The work of one call of a kernel that takes whole lines. Each operand's line is contiguous.
struct Lines {
  int64_t count;
  int64_t length;  ///< Of the first operand's.
  void* data[max_loop_operands];
  int64_t steps[max_loop_operands];  ///< In elements, from one line to the next.

  template <class T>
  [[gnu::always_inline]] T* line(int operand, int64_t number) const {
    return static_cast<T*>(data[operand]) + number * steps[operand];
  }
};

}  // namespace tenon::cpu
