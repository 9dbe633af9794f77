#pragma once

#include "core/math.hpp"

namespace tenon::cpu {

/// The kernels take flat arrays of a multiple of this many floats.
inline constexpr int64_t lrn_multiple = 64;

/// Elements of `size` bytes that the driver will soon need. A kernel prefetches one for each that it computes.
struct Upcoming {
  const void* data;
  int64_t size;
};

/// window[i] = the sum of values[i + j * stride], or of their squares, for j from -behind to ahead
struct Window {
  const float* values;
  int64_t stride;
  int64_t behind;
  int64_t ahead;
  bool squared;
  Upcoming upcoming[2];
};

/// w = k + scale * window
struct Response {
  float k;
  float scale;
  float beta;
};

struct LrnKernels {
  /// sums = window
  void (*sum)(const Window& window, float* sums, int64_t count);
  /// y = x * w^-beta. It also stores `w`, unless that is null.
  void (*forward)(const Window& window, Response response, const float* x, float* y, float* w, int64_t count);
  /// direct *= w^-beta, where it starts as dy; and then shared = x * direct / w
  void (*split_gradient)(const Window& window, Response response, const float* x, float* direct, float* shared,
                         int64_t count);
  /// direct -= 2 * scale * beta * x * window, where the window is over `shared`
  void (*join_gradient)(const Window& window, Response response, const float* x, float* direct, int64_t count);
};

}  // namespace tenon::cpu
