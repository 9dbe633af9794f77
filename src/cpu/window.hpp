#pragma once

#include <array>
#include <span>

#include "cpu/kernels/window.hpp"
#include "tenon/detail/pool.hpp"
#include "tenon/resample.hpp"

namespace tenon::cpu {

/// dst = epilogue(the fold over each output's taps in src). Backward, `src` is dy and `dst` is dx.
struct WindowProblem {
  WindowFold fold;
  const ConstView& src;
  const View& dst;
  const ConstView* indices;  ///< Written by `WindowFold::argmax`, read by `WindowFold::route`, and otherwise null.
  std::span<const Step> epilogue;
  const Context& context;
  detail::PoolNumbering numbering = detail::PoolNumbering::window;
};

/// A pooling window along one axis. The default suits an axis that the tensor lacks.
struct Slide {
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;  ///< Before the first input.
};
using Slides = std::array<Slide, spatial_axes>;

enum class Direction { forward, backward };

void pool(const WindowProblem& problem, const Slides& slides, Direction direction, bool count_padding = false);
void resample(const WindowProblem& problem, Interpolation interpolation, Direction direction);

}  // namespace tenon::cpu
