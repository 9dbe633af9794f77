#pragma once

#include "core/math.hpp"

namespace tenon::cpu {

/// The floats that an array over the blank and `labels` labels must have room for.
[[gnu::always_inline]] constexpr int64_t ctc_room(int64_t labels) { return round_up(labels + 1, 16) + 16; }

/// One sample. Place 0 of an array over its labels stands for the blank, and place j for label j - 1.
struct CtcSample {
  int64_t steps;
  int64_t labels;
  /// For each step, `stride` apart: the logarithm of each one's probability.
  float* scores;
  int64_t stride;
  /// Not 0 where a label differs from the one before, so that a path may skip the blank between them.
  const std::int32_t* distinct;
  /// Room for two arrays for each of `steps + 2` steps, or for each of two steps if no posteriors are wanted.
  float* work;
  /// Replaces each score with its posterior.
  bool wants_posteriors;
  /// Divides that by its probability.
  bool over_probability;
};

struct CtcKernels {
  /// log(the sum of exp(x))
  float (*log_sum_exp)(const float* x, int64_t count);
  /// y = exp(x - shift)
  void (*exponentiate)(const float* x, float shift, float* y, int64_t count);
  /// Gives the loss. Where that is infinite, there are no posteriors.
  float (*align)(const CtcSample& sample);
};

}  // namespace tenon::cpu
