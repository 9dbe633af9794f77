#pragma once

// What the depthwise and planar drivers share: both take a box of `dst` at a time, row by row.

#include <span>

#include "core/function_ref.hpp"
#include "cpu/convolution/pixel_blocks.hpp"
#include "cpu/kernels/depthwise.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

inline constexpr int width_axis = image_axes - 1;

/// A staged block has room for this many windows of a single pixel, in the cache or not. With less, taps that lie far
/// apart would have all that is between them staged again for every few pixels.
inline constexpr int64_t least_staged_windows = 4;

/// Cuts a box into a grid of nearly equal boxes.
class BoxGrid {
 public:
  BoxGrid() = default;
  /// They are the largest that `fit`, or else single pixels. Outer axes shrink first, but none below its size in
  /// `wanted` while another can.
  BoxGrid(const Box& all, const PerAxis<int64_t>& wanted, FunctionRef<bool(const Box&)> fit);

  int64_t count() const { return parts_.count(); }
  Box operator[](int64_t index) const;
  /// As large as any, along each axis.
  const Box& largest() const { return largest_; }

 private:
  Box all_ = {};
  Box largest_ = {};
  Box parts_ = {};
};

/// As large as the window of any block of this size.
Box largest_window(const Convolution& convolution, const Box& block);

/// Lists the rows of a block, each with the lines that lie inside `src`, in the order of their taps.
class RowList {
 public:
  /// The most lines of a block of this size, where each row of taps has one for each of `inputs`.
  static int64_t room(const Convolution& convolution, const Box& block, int64_t inputs) {
    return block.count() / block[width_axis].size * convolution.taps() / convolution.sweeps[width_axis].taps * inputs;
  }

  RowList(const Convolution& convolution, const Box& largest, int64_t inputs, detail::Scratch& scratch);

  /// `src` starts at `window`, with contiguous inputs, and `dst` at `block`. The weights are taps by inputs, and have
  /// `weights_step` words for each. Blocks that differ only in their place in the batch must come with equal strides.
  std::span<const PixelRow> list(const Box& block, const Box& window, const Image& src, const Image& dst,
                                 int64_t weights_step);

 private:
  const Convolution& convolution_;
  int64_t inputs_;
  PixelRow* rows_;
  TapLine* lines_;
  Box listed_ = {};
};

/// The positions of a phase that lie in `range` of the whole.
Range positions_in(const Phase& phase, Range range);

}  // namespace tenon::cpu
