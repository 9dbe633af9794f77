#pragma once

#include <span>

#include "cpu/convolution/problem.hpp"
#include "cpu/kernels/matrix_pairs.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// Pixels of `dst` that have the same taps inside `src`.
struct PixelClass {
  std::span<const RowOffsets> rows;
  std::span<const PairOffsets> pairs;
  /// How many taps each pair stands for: they continue each other along the last axis, in both factors.
  int64_t joined;
};

/// The strides that pixels and taps have in the kernel's operands.
struct OperandStrides {
  PerAxis<int64_t> a;  ///< In bytes.
  PerAxis<int64_t> b;  ///< In bytes.
  PerAxis<int64_t> c;  ///< In words.
  /// The bytes that one tap takes in `a` and in `b`. 0 forbids joining taps.
  int64_t a_tap;
  int64_t b_tap;
};

/// Sorts a block of pixels into classes, so that nothing multiplies padding or the gaps of a transposed stride.
class PixelClasses {
 public:
  PixelClasses(const Convolution& convolution, const Box& most_pixels, const Box& most_taps, detail::Scratch& scratch);

  /// Offsets count from the corners of `window`, `taps` and `block`. The result lasts until the next call.
  std::span<const PixelClass> sort(const Box& block, const Box& taps, const Box& window, const OperandStrides& strides);

 private:
  /// Evenly spaced positions along one axis that have the same taps, as offsets in the operands.
  struct Segment {
    int64_t positions;
    RowOffsets first_row;
    RowOffsets row_step;
    int64_t taps;
    PairOffsets first_pair;
    PairOffsets pair_step;
  };

  int64_t cut_axis(int axis, Range positions, Range taps, int64_t origin, const OperandStrides& strides);

  const Convolution& convolution_;
  PerAxis<Segment*> segments_;
  RowOffsets* rows_;
  PairOffsets* pairs_;
  PixelClass* classes_;
};

}  // namespace tenon::cpu
