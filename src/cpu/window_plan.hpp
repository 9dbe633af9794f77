#pragma once

#include "cpu/window.hpp"

namespace tenon::cpu {

/// A tensor as [batch, channels, depth, height, width], whatever its own rank.
struct WindowImage {
  enum Axis { batch, channel, depth, height, width, rank };
  using Sizes = std::array<int64_t, rank>;
  using Box = std::array<Range, rank>;

  WindowImage() = default;
  /// `tensor` broadcasts to `full_rank` axes, of which all but two are spatial.
  WindowImage(const ConstView& tensor, int full_rank);

  /// An axis of size 1 is broadcast, and so is kept whole.
  View view(const Box& box) const;

  void* data = nullptr;
  Type type = Type::u8;
  Sizes sizes = {};
  Sizes strides = {};
};

/// How a `WindowProblem` is cut into boxes, and what computes one.
struct WindowPlan {
  WindowPlan(const WindowProblem& problem, const AxisTaps* taps);

  /// Whether the kernel can use this layout where it lies.
  bool suits(const WindowImage& image) const;

  WindowImage src;
  WindowImage dst;
  WindowImage indices;  ///< Null where there are none.
  const AxisTaps* axes;

  WindowForm form = WindowForm::across_channels;
  /// In `along_rows`: the channels that take turns within a row, where they are too few to fill a vector. Otherwise 1.
  int64_t interleaved = 1;
  WindowKernels::Kernel kernel;
  bool stages_src;
  bool stages_dst;
  bool stages_indices;
  bool divides = false;
  /// The most outputs of a box, along each axis.
  WindowImage::Sizes box;
  /// The most taps of an output, along each spatial axis.
  int64_t most_taps[spatial_axes] = {};

 private:
  void merge_batch();
  void choose_form(WindowFold fold);
  void choose_box();
};

/// The source positions from the first to the last that `outputs` read.
Range sources_of(const AxisTaps& axis, Range outputs);

}  // namespace tenon::cpu
