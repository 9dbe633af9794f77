#pragma once

#include "tenon/convolution.hpp"
#include "tenon/detail/packing.hpp"

namespace tenon::detail {

/// Any pass of a convolution or a transposed one. Each tensor stands for itself or for its gradient.
struct ConvolutionPass {
  enum Direction { forward, backward_data, backward_weights };

  Direction direction;
  bool transposed;
  const ConstView& src;
  const ConstView& weights;
  const ConstView& dst;
  const ConvolutionGeometry& geometry;
  /// A backward pass has no quantisation or epilogue, and its bias is `diff_bias`.
  const ConvolutionOptions& options;
  bool accumulate = false;
  /// The memory of `weights` is as `filter_packing` has it, and their view is row-major.
  bool packed = false;
};

/// The order in which a forward or backward-data pass reads its weights fastest, whatever the images. Each group
/// `reads` channels i and `writes` channels o:
///
///   weights[g, o, i, taps...] = packed[g, o / block, taps..., i / group, o % block, i % group]
///
/// `packed` is dense and row-major, and holds zeros past the last o and the last i.
TENON_API Packing filter_packing(Type type, std::int64_t reads, std::int64_t writes);

/// Throws what `convolve` would for these shapes and types. The views need no data.
TENON_API void check_convolution(const ConvolutionPass& pass);

/// Whether a checked pass would run by Winograd's method. The views need no data.
TENON_API bool uses_winograd(const ConvolutionPass& pass);

TENON_API void convolve(const ConvolutionPass& pass);

}  // namespace tenon::detail
