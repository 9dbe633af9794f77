#pragma once

#include "cpu/convolution/depthwise_rows.hpp"

namespace tenon::cpu {

/// Whether the kernel can use `image` where it lies.
inline bool has_word_channels(const Image& image) { return image.type == Type::f32 && image.channel == 1; }

/// Some groups at some pixels of `dst`.
struct DepthwisePiece {
  Range groups;
  Box block;
};

/// Cuts a convolution into slices of its groups, by blocks of its pixels.
struct DepthwisePlan {
  /// With `uses_dst`, the kernel can take `dst` where it lies. There are pieces enough for `threads`.
  DepthwisePlan(const Convolution& given, Type sums, bool uses_dst, int threads);

  static bool is_bounded(const Convolution& convolution);
  static int64_t nanoseconds(const Convolution& convolution);

  DepthwisePiece piece(int64_t slice, int64_t block) const {
    return {Range{0, convolution.groups}.part(slice * slice_groups, slice_groups), blocks[block]};
  }
  Range inputs_of(Range groups) const { return {groups.begin * convolution.inputs, groups.size * convolution.inputs}; }
  Range outputs_of(Range groups) const {
    return {groups.begin * convolution.outputs, groups.size * convolution.outputs};
  }
  /// The weights of a slice are staged with a row of `dst_pixel` words for each tap and input.
  int64_t weight_rows() const { return convolution.taps() * convolution.inputs; }
  void read_weights(Range groups, Word* to) const;
  void write_weights(Range groups, const Word* from) const;
  /// Adds `terms`, unless it is null, to each row of a staged operand.
  void add_to_rows(int64_t rows, int64_t columns, const Word* terms, Matrix<Word> to) const;

  const Convolution& convolution;
  Type sum_type;
  bool src_in_place;
  bool dst_in_place;
  int64_t small_taps;  ///< The most along a row for the small form of the kernel.
  int64_t vector_groups;
  int64_t slice_groups;
  int64_t slices;
  /// The words from one staged pixel to the next.
  int64_t src_pixel;
  int64_t dst_pixel;
  /// The steps of `FetchedAhead`.
  int64_t src_fetched = 0;
  int64_t dst_fetched = 0;
  BoxGrid blocks;
};

/// One thread's buffers, and its calls of the kernel.
class DepthwiseWalk {
 public:
  DepthwiseWalk(const DepthwisePlan& plan, const DepthwiseKernels::Forms& kernel, detail::Scratch& scratch);

  /// Where the kernel has the piece of `dst`: in place, or in a buffer that is neither read nor written here.
  Image dst_of(const DepthwisePiece& piece) const;
  /// Fills that buffer.
  void read_dst(const DepthwisePiece& piece) const;

  /// Runs the kernel on `piece`. `src_terms` is added to each pixel of `src`, unless it is null.
  void multiply(const DepthwisePiece& piece, Word* weights, Word* bias, const Word* src_terms);

 private:
  Image read_src(const Box& window, Range channels, const Word* terms) const;
  /// `whole` starts at the first of `positions`, and at column `origin` of `src`.
  void sweep_phase(const DepthwiseBlock& whole, const Sweep& sweep, Range positions, int64_t origin, bool small) const;

  const DepthwisePlan& plan_;
  const Convolution& convolution_;
  const DepthwiseKernels::Forms& kernel_;
  RowList rows_;
  TapRun* runs_;
  Word* src_ = nullptr;
  Word* dst_ = nullptr;
};

}  // namespace tenon::cpu
