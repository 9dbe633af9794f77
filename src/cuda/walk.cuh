#pragma once

// A loop plan in the form that a GPU follows: each thread jumps straight to its own position.

#include <bit>
#include <span>

#include "core/loop_plan.hpp"
#include "cuda/launch.cuh"

namespace tenon::cuda {

/// Divides numbers in [0, 2^63) by a fixed one, with a multiplication (Granlund and Montgomery, 1994).
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int64_t value) : value_(value), shift_(static_cast<int>(std::bit_width<std::uint64_t>(value - 1))) {
    const __uint128_t excess = (__uint128_t{1} << shift_) - value;
    multiplier_ = static_cast<std::uint64_t>((excess << 64) / value + 1);
  }

  __host__ TENON_DEVICE_INLINE int64_t value() const { return value_; }

  TENON_DEVICE_INLINE int64_t divide(int64_t number) const {
    return static_cast<int64_t>((__umul64hi(number, multiplier_) + number) >> shift_);
  }

 private:
  int64_t value_ = 1;
  std::uint64_t multiplier_ = 1;
  int shift_ = 0;
};

/// Nested loops over the first `operands` operands of a plan, innermost first.
template <int operands>
class Walk {
 public:
  struct Place {
    int64_t offsets[operands];
    int64_t column;  ///< The step of the innermost loop.
  };

  Walk() = default;

  explicit Walk(std::span<const LoopAxis> axes) {
    for (const LoopAxis& axis : axes) {
      if (axis.size == 1 && rank_ > 0) continue;
      sizes_[rank_] = Divisor(axis.size);
      for (int i = 0; i < operands; ++i) strides_[rank_][i] = axis.strides[i];
      count_ *= axis.size;
      ++rank_;
    }
  }

  explicit Walk(const LoopPlan& plan) : Walk(std::span(plan.axes, plan.rank)) {
    for (int i = 0; i < operands; ++i) origin_[i] = plan.offsets[i];
  }

  __host__ TENON_DEVICE_INLINE int64_t count() const { return count_; }

  TENON_DEVICE_INLINE Place locate(int64_t position) const {
    Place place{};
#pragma unroll
    for (int i = 0; i < operands; ++i) place.offsets[i] = origin_[i];
#pragma unroll 1
    for (int axis = 0; axis < rank_; ++axis) {
      const int64_t outer = axis + 1 < rank_ ? sizes_[axis].divide(position) : 0;
      const int64_t step = position - outer * sizes_[axis].value();
      if (axis == 0) place.column = step;
#pragma unroll
      for (int i = 0; i < operands; ++i) place.offsets[i] += step * strides_[axis][i];
      position = outer;
    }
    return place;
  }

 private:
  int rank_ = 0;
  int64_t count_ = 1;
  int64_t origin_[operands] = {};
  Divisor sizes_[max_rank];
  int64_t strides_[max_rank][operands] = {};
};

/// The largest power of two up to `most` that divides `value`.
inline int64_t power_of_two_in(int64_t value, int64_t most) { return (value | most) & -(value | most); }

/// The most elements, a power of two up to `most`, that `operand` can move in one aligned access throughout `plan`.
inline int64_t access_width(const LoopPlan& plan, int operand, const void* data, int64_t size, int64_t most) {
  if (plan.axes[0].strides[operand] != 1) return 1;
  int64_t bits = plan.axes[0].size | (reinterpret_cast<std::intptr_t>(data) / size + plan.offsets[operand]);
  for (int axis = 1; axis < plan.rank; ++axis) bits |= plan.axes[axis].strides[operand];
  return power_of_two_in(bits, most);
}

}  // namespace tenon::cuda
