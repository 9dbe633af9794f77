#pragma once

// Pooling and resampling, in both directions, are one computation: each output reduces a box of taps in the source.

#include "core/matrix.hpp"

namespace tenon::cpu {

/// Depth, height and width. A tensor with fewer lacks the first ones.
inline constexpr int spatial_axes = 3;

enum class WindowFold {
  sum,     ///< The sum of weight * source, over the divisor.
  max,     ///< The greatest source.
  argmax,  ///< The same, and its tap's number goes to `indices`.
  route,   ///< The sum of the sources at which `indices` holds their tap's number.
};

/// The taps of one output position along one axis. Over several axes, weights and divisors multiply and numbers add.
struct Taps {
  int32_t first = 0;  ///< The source position of the first.
  int32_t count = 0;
  int32_t number = 0;  ///< Of the first.
  float divisor = 1;
  const float* weights = nullptr;
};

/// The taps of each output position along one axis, and what changes from one tap to the next.
struct AxisTaps {
  const Taps* of;
  int64_t source_step = 1;
  int64_t number_step = 0;
  int64_t weight_step = 1;
};

inline constexpr int most_lanes = 16;
/// The channels that `along_rows` computes together, or the vectors of them that `across_channels` does.
inline constexpr int bundle_vectors = 4;

/// One tap of each output in a `LaneGroup`. A lane that has run out of taps repeats its last, with weight 0.
struct alignas(64) LaneTap {
  int32_t source[most_lanes];  ///< Counted from the first of the group's sources.
  int32_t number[most_lanes];
  float weight[most_lanes];
};

/// Neighbours in an output row, at most a vector of them, whose taps lie within two vectors of each source row.
struct alignas(64) LaneGroup {
  float divisor[most_lanes];
  Range outputs;
  Range sources;
  const LaneTap* taps;
  int64_t tap_count;
};

/// A source row that an output row reads: one tap in depth and height.
struct SourceRow {
  int64_t offset;
  int64_t index_offset;  ///< In `indices`, for `WindowFold::route`.
  float weight;
  int32_t number;
  /// How many of an output's last taps are new to the cache, and so prefetch. 0 if the row before read this one.
  int32_t fresh_taps;
};

/// A row of outputs, and the source rows that it reads.
struct OutputRow {
  const SourceRow* begin;
  const SourceRow* end;
  int64_t offset;
  int64_t index_offset;  ///< In `indices`, for `WindowFold::argmax`.
  int32_t first_number;
  float divisor;
};

/// A tensor's part in a `WindowBox`. Channel c at position p is element `origin + c * channel + p . strides`.
struct BoxTensor {
  void* data;
  Type type;
  int64_t origin;
  int64_t channel;
  int64_t strides[spatial_axes];
  int64_t ahead_bytes;  ///< From an element to one that is needed soon.
};

/// Some outputs of one image. `dst` is f32 or has the type of `src`.
struct WindowBox {
  const OutputRow* rows;
  int64_t row_count;
  Range positions;  ///< Within each row.
  AxisTaps width;
  int64_t channels;
  BoxTensor src;
  BoxTensor dst;
  BoxTensor indices;  ///< Positioned like `dst` for `argmax`, and like `src` for `route`.
  bool divides;       ///< Whether any divisor is not 1.
  const LaneGroup* groups;
  int64_t group_count;
};

/// What a vector's lanes hold.
enum class WindowForm {
  across_channels,  ///< Channels, which are contiguous in all tensors.
  along_rows,       ///< The `groups` of a row, which is contiguous in all tensors.
};

struct WindowKernels {
  using Kernel = void (*)(const WindowBox&);

  int lanes;
  /// Null where the source must first be converted to f32.
  Kernel (*find)(WindowForm form, WindowFold fold, Type src, Type indices);
};

}  // namespace tenon::cpu
