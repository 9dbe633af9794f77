#pragma once

// Blocks of pixels: how an image is cut into them, how threads share them, and what they read.

#include "core/function_ref.hpp"
#include "cpu/convolution/problem.hpp"
#include "cpu/kernels/matrix.hpp"

namespace tenon::cpu {

/// Cuts the pixels of `dst` into boxes: whole along the inner axes, and even parts of one axis.
class PixelBlocks {
 public:
  /// Each has at most about `most` pixels. Where it costs little, there is an equal number for each of `shares`.
  PixelBlocks(const Box& all, int64_t most, int64_t shares);

  int64_t count() const { return count_; }
  Box operator[](int64_t index) const;
  /// As large as any, along each axis.
  Box largest() const { return (*this)[0]; }

 private:
  Box all_;
  int axis_ = image_axes - 1;
  int64_t parts_;
  int64_t count_;
};

/// Threads form a grid of shares of the blocks by shares of all groups' panels.
struct ShareGrid {
  /// The grid of at most `threads` whose largest share has the least `cost(its pixels, its panels)`.
  static ShareGrid cheapest(int threads, int64_t pixels, int64_t panels, FunctionRef<double(int64_t, int64_t)> cost);

  int64_t count() const { return down * across; }
  /// This share's part of so many blocks, or panels.
  Range blocks(int64_t share, int64_t all) const;
  Range panels(int64_t share, int64_t all) const;

  int64_t down = 1;
  int64_t across = 1;
};

/// The pixels of `src` that these taps of a block of `dst` may read. It may be empty.
Box window_of(const Convolution& convolution, const Box& block, const Box& taps);

/// Fetches the first run of pixels in `box`, in a single turn. That is all of a box of whole, dense rows.
Lookahead lookahead_to(const Image& image, const Box& box, Range channels);

}  // namespace tenon::cpu
