#pragma once

#include <cstdint>
#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct KthValueOptions {
  Context context = {};
  /// A negative one counts from the end.
  int axis = -1;
};

/// values = the k-th least x along `options.axis`, counting from 1, and indices = the first position that holds it
///
/// NaN is greater than all else, and -0 is less than +0. Both outputs have the shape of `x`, with that axis left out or
/// of size 1. `x` and `values` are each f32, bf16 or f16, and `indices` is i32 or i64.
TENON_API void kth_value(ConstView x, std::int64_t k, View values, std::optional<View> indices = {},
                         const KthValueOptions& options = {});

}  // namespace tenon
