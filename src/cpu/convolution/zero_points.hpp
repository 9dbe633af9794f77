#pragma once

// With a = src and b = the weights as the kernel holds them, and za and zb their zero points, over the taps inside src:
//
//   sum of (a - za) * (b - zb) = sum of a * b - sum of za * (b - zb) - zb * sum of a
//
// The second term is one value for each tap and output, and a sum starts from it. The third is rarely there.

#include "core/matmul_problem.hpp"
#include "cpu/convolution/filter_panels.hpp"
#include "cpu/convolution/pixel_classes.hpp"

namespace tenon::cpu {

/// One i32 for each channel, or none.
struct ChannelValues {
  const Word* data = nullptr;
  int64_t stride = 0;

  Word operator[](int64_t channel) const { return data == nullptr ? 0 : data[channel * stride]; }
};

struct ChannelZeroPoints {
  /// `fusion` is as `convolve` takes it, for images of this rank.
  ChannelZeroPoints(const Fusion& fusion, int rank);

  ChannelValues src;      ///< By the channels of `src`.
  ChannelValues weights;  ///< By the channels of `dst`.
};

/// Corrects the sums of the direct driver for zero points, and for bytes that move by 128 to suit an instruction.
class ZeroPointTerms {
 public:
  static bool needed(const Convolution& convolution, const Arithmetic& arithmetic,
                     const ChannelZeroPoints& zero_points);

  /// For blocks of weights no larger than `most`, and blocks of at most this many pixels.
  ZeroPointTerms(const Convolution& convolution, const Arithmetic& arithmetic, const ChannelZeroPoints& zero_points,
                 const FilterPanels& panels, const FilterBlock& most, int64_t most_pixels, detail::Scratch& scratch);

  /// The room for the terms of one block of weights.
  static int64_t room(const FilterBlock& block) {
    return block.taps.count() * round_up(block.outputs.size, line_words);
  }
  /// Adds to `terms` the second term of each tap and output of `block`, whose panels are at `b`.
  void add_tap_terms(const FilterBlock& block, const std::byte* b, Word* terms) const;
  /// What the sums of a class start from: `start`, which may be null, and the `terms` of its taps.
  const Word* start_of(const PixelClass& pixels, const FilterBlock& block, const Word* terms, const Word* start) const;

  /// Whether there is a third term.
  bool needs_row_sums() const { return needs_row_sums_; }
  /// Subtracts it from what the kernel has just made of `sum`.
  void subtract_row_sums(const PairSum& sum, const FilterBlock& block) const;

 private:
  void load_weight_zeros(const FilterBlock& block) const;

  const Convolution& convolution_;
  const Arithmetic& arithmetic_;
  ChannelZeroPoints zero_points_;
  const FilterPanels& panels_;
  PairKernels::Kernel kernel_;
  Word src_shift_;
  Word weights_shift_;
  bool needs_row_sums_;
  Word* weight_zeros_;
  Word* start_;
  Word* row_sums_;
  RowOffsets* rows_;
  PairOffsets* pairs_;
};

}  // namespace tenon::cpu
