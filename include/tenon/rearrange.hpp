#pragma once

#include <initializer_list>
#include <span>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

// Operators that only move elements. Each tensor has its own layout and type, and values convert as in `copy`.

namespace tenon {

struct ConcatOptions {
  Context context = {};
  /// A negative one counts from the end.
  int axis = 0;
};

struct ChannelShuffleOptions {
  Context context = {};
  /// Divides the size of the axis.
  std::int64_t groups = 1;
  /// A negative one counts from the end.
  int axis = 1;
};

/// The shape that tensors of these shapes make, end to end along `axis`.
TENON_API Dims concat_shape(std::span<const Dims> shapes, int axis);

/// y = the inputs, end to end along `options.axis`
///
/// There is at least one input, and they agree in size on every other axis.
TENON_API void concat(std::span<const ConstView> inputs, View y, const ConcatOptions& options = {});
inline void concat(std::initializer_list<ConstView> inputs, View y, const ConcatOptions& options = {}) {
  concat(std::span(inputs.begin(), inputs.size()), y, options);
}

/// y[i * groups + g] = x[g * channels / groups + i], along `options.axis`
TENON_API void channel_shuffle(ConstView x, View y, const ChannelShuffleOptions& options = {});

/// dx[g * channels / groups + i] = dy[i * groups + g], which undoes `channel_shuffle` with the same options
TENON_API void channel_shuffle_backward(ConstView dy, View dx, const ChannelShuffleOptions& options = {});

}  // namespace tenon
