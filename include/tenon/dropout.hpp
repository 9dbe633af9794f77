#pragma once

#include <cstdint>
#include <optional>

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct DropoutOptions {
  Context context = {};
  /// Each pair of `seed` and `offset` has a sequence of draws of its own. Give each layer and each step another offset.
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  /// Receives 1 where an element is kept, and 0 elsewhere. It is boolean or u8, with the shape of `x`.
  std::optional<View> mask = {};
};

/// y = kept ? x / (1 - probability) : 0, where each element is dropped with `probability`.
///
/// Whether one is kept depends only on `probability`, the seed, the offset and its position in row-major order, so the
/// same call on the gradient of `y` gives that of `x`. Each is f32, bf16 or f16. `y` has the shape of `x` and may be
/// `x` itself.
TENON_API void dropout(ConstView x, double probability, View y, const DropoutOptions& options = {});

struct MaskedDropoutOptions {
  Context context = {};
};

/// y = mask ? x / (1 - probability) : 0, with 0 in place of the factor where `probability` is 1.
///
/// With the mask that `dropout` saved, this is its gradient. `mask` is boolean or u8, and broadcasts to `x`.
TENON_API void masked_dropout(ConstView x, ConstView mask, double probability, View y,
                              const MaskedDropoutOptions& options = {});

}  // namespace tenon
