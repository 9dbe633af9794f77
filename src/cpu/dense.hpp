#pragma once

// Small tensors as plain row-major arrays, copied only if they must be.

#include <span>

#include "core/math.hpp"
#include "tenon/detail/scratch.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

/// The `count` values of `view`. Without a view, all are `absent`.
const float* floats_of(const ConstView* view, int64_t count, float absent, detail::Scratch& scratch);

std::span<const int64_t> integers_of(const ConstView& view, detail::Scratch& scratch);

/// Writes `values` to `output`, if there is one.
void write_floats(const float* values, const ConstView* output);

}  // namespace tenon::cpu
