#pragma once

#include <span>

#include "tenon/getitem.hpp"

namespace tenon::detail {

/// An index tensor that names its axis. A value in [-length, length) wraps as on an axis of that length, and must then
/// fall inside the axis itself, which may be shorter: what a slice has left of it.
struct AxisIndex {
  ConstView values;
  int axis;
  std::int64_t length;
};

/// The shape that `indices` broadcast to.
TENON_API Dims index_block(std::span<const Layout> indices);

/// `getitem_backward` for indices on distinct axes, in any order.
///
/// `dy` has the block first, then the other axes of `dx`. The block may also be one axis that counts through its first
/// positions in row-major order; the values at the rest are checked but not used.
TENON_API void getitem_backward_on_axes(ConstView dy, std::span<const AxisIndex> indices, View dx,
                                        const GetitemBackwardOptions& options);

}  // namespace tenon::detail
