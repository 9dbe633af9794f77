#pragma once

// What every method for the gradient of the weights shares: who sums which pixels into which weights, and where.

#include "core/function_ref.hpp"
#include "cpu/convolution/convolution.hpp"
#include "cpu/kernels/matrix.hpp"

namespace tenon::cpu {

/// Some of the weights. With several groups, it has all their inputs and outputs.
struct WeightBlock {
  Range groups;
  Range inputs;
  Range outputs;
  Box taps;

  int64_t count() const { return groups.size * inputs.size * outputs.size * taps.count(); }
  /// The channels of a tensor that has `per_group` of them, of which it takes `own`.
  Range channels(Range own, int64_t per_group) const {
    return {groups.begin * per_group + own.begin, groups.size * own.size};
  }
};

/// How a method would have its work cut. It depends on shapes alone.
struct GradientCuts {
  /// Its pixels come in this many blocks, which are dealt into `chunks` runs.
  int64_t blocks;
  int64_t chunks;
  /// The largest block of weights.
  WeightBlock most;
};

View view_of_weights(const Convolution& convolution);

/// How many chunks keep 64 threads busy, if each must have `least_pixels`.
int64_t chunks_for(const Convolution& convolution, int64_t least_pixels);

/// weights = (accumulate ? weights : 0) + the gradient from some blocks of pixels, and bias += that of the bias
struct GradientTask {
  WeightBlock block;
  Range pixel_blocks;
  /// Of f32, from the corner of `block`. Its outputs are contiguous.
  Filters weights;
  bool accumulate;
  /// An f32 for each of the block's channels of `dst`, or null.
  Word* bias;
};

/// Writes the gradients, by calling `sum` for each chunk and block of weights. The sums that it takes must not depend
/// on the block, whose outputs start at a multiple of a tile's width.
void share_weight_gradient(const Convolution& convolution, const WeightGradient& gradient, const GradientCuts& cuts,
                           const Context& context, FunctionRef<void(const GradientTask&)> sum);

}  // namespace tenon::cpu
