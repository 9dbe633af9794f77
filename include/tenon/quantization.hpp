#pragma once

#include <optional>

#include "tenon/view.hpp"

namespace tenon {

/// What a tensor's elements stand for: real = scale * (stored - zero_point)
///
/// Each of the two is a single element, a vector along `axis`, or broadcasts at the rank of the tensor.
struct Quantization {
  /// f32.
  std::optional<ConstView> scale = {};
  /// i32, and only for a tensor of integers.
  std::optional<ConstView> zero_point = {};
  /// A negative one counts from the end.
  std::optional<int> axis = {};
};

}  // namespace tenon
