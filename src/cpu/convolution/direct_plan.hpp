#pragma once

#include "cpu/convolution/pixel_blocks.hpp"
#include "cpu/matrix_arithmetic.hpp"

namespace tenon::cpu {

/// The words that suit a convolution's factors.
Arithmetic arithmetic_for(const Convolution& convolution, MathMode mode);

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
  ShareGrid shares;
  int64_t most_pixels;
};

}  // namespace tenon::cpu
