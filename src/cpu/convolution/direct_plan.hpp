#pragma once

#include "cpu/convolution/problem.hpp"
#include "cpu/matrix_arithmetic.hpp"

namespace tenon::cpu {

/// The words that suit a convolution's factors.
Arithmetic arithmetic_for(const Convolution& convolution, MathMode mode);

/// One of `shares` even parts of [0, count).
inline Range share_of(int64_t count, int64_t shares, int64_t share) {
  return {count * share / shares, count * (share + 1) / shares - count * share / shares};
}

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

/// How the direct driver cuts a convolution. The chunks fix the order of each sum, so they depend on shapes alone.
struct DirectPlan {
  DirectPlan(const Convolution& convolution, const Context& context);

  /// The most pixels of `src` that one chunk of a block of this size reads.
  int64_t window(const Convolution& convolution, const Box& block) const;

  Arithmetic arithmetic;
  /// Whether the kernel reads `src` where it lies.
  bool reads_in_place;
  Box chunk_taps;
  int64_t chunk_words;
  /// The words from one staged pixel to the next.
  int64_t staged_pixel;
  /// The outputs whose weights stay in L2, and those whose sums wait together for the next chunk.
  int64_t block_outputs;
  int64_t span_outputs;
  /// Threads form a grid of shares of the blocks by shares of all groups' panels.
  int64_t block_shares = 1;
  int64_t panel_shares = 1;
  int64_t most_pixels;
};

}  // namespace tenon::cpu
