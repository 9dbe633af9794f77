#pragma once

#include "core/matmul_problem.hpp"
#include "cpu/convolution/problem.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/kernels/matrix.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// A step of an epilogue over all of `dst`.
struct ImageStep {
  Formula formula;
  Image operand;
};

/// Turns a convolution's sums into its `dst`. Sums are f32, or i32 where the factors are bytes.
class ConvolutionResult {
 public:
  /// `fusion` is over the axes of `dst`, and its `a` and `b` are `src` and the weights. The zero points of those two
  /// are left to the driver. `convolution` lacks the last `dropped_axes` of `dst`.
  ConvolutionResult(const Convolution& convolution, const Fusion& fusion, const ConstView& dst,
                    detail::Scratch& scratch, int dropped_axes = 0);

  /// What the driver must start the sums of each channel of `dst` from, or null. A vector may read past its end.
  const Word* start() const { return start_; }
  /// What follows.
  std::span<const ImageStep> steps() const { return {steps_, steps_ + count_}; }
  /// Whether sums may be left in `dst` itself until `finish`: it has their type, and no step reads it.
  bool fits_in_place() const { return fits_in_place_; }
  /// Whether sums in place need no `finish`.
  bool is_plain() const { return fits_in_place_ && count_ == 0; }
  /// Whether a `PairSum` of such words that `converts` leaves nothing to `finish`.
  bool is_converted_from(WordFormat format) const;
  /// The `last_bias` of such a sum, for each channel of `dst`, or null.
  const Word* last_bias() const { return last_bias_; }

  /// Writes these pixels and channels of `dst`, on the calling thread. `sums` starts at the first of them, and either
  /// its channels or its last axis is contiguous. The more of its axes continue each other as in `dst`, the faster.
  void finish(const Box& box, Range channels, const Image& sums) const;

  /// The same for pixels that are `step` apart on each axis: a phase.
  void finish(const Box& box, const PerAxis<int64_t>& step, Range channels, const Image& sums) const;

 private:
  Image dst_;
  const Word* start_ = nullptr;
  const Word* last_bias_ = nullptr;
  bool fits_in_place_;
  int count_ = 0;
  ImageStep* steps_;
};

}  // namespace tenon::cpu
