#pragma once

#include <cstdint>
#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct CrossEntropyOptions {
  Context context = {};
  /// The axis of the classes in `logits`. A negative one counts from the end.
  int axis = -1;
  /// A label that marks padding: its loss is 0, and its `dloss` counts as 0.
  std::optional<std::int64_t> ignored_label = {};
};

/// loss = -log_softmax(logits)[label]
///
/// `labels` and `loss` have the shape of `logits` without the axis of the classes. `labels` is i32 or i64, and one that
/// names no class throws `index_out_of_range`. The others are each f32, bf16 or f16.
TENON_API void softmax_cross_entropy(ConstView logits, ConstView labels, View loss,
                                     const CrossEntropyOptions& options = {});

/// dlogits = dloss * (softmax(logits) - (class == label))
///
/// `dloss` broadcasts to `labels`: a single 1 / n gives the gradient of the mean of n losses. `dlogits` has the shape
/// of `logits` and may be `logits` itself.
TENON_API void softmax_cross_entropy_backward(ConstView logits, ConstView labels, ConstView dloss, View dlogits,
                                              const CrossEntropyOptions& options = {});

}  // namespace tenon
