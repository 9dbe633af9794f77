#pragma once

#include "core/loop_plan.hpp"

namespace tenon {

/// A tensor of a subscript. At each position of the block it moves the row within the table.
struct Selector {
  enum Operand { own_operand, table_operand };

  const void* data;
  Type type;
  /// Indices: row-major through the block. A mask: row-major through itself, and through the table's axes under it;
  /// its true elements, in that order, run along the block's last axis.
  LoopPlan walk;

  // Indices only. A value v stands for u = v < 0 ? v + length : v, needs 0 <= u < limit, and moves by u * stride.
  int64_t length;
  int64_t limit;
  int64_t stride;
};

/// A checked call of `getitem` or its gradient, as plain data that was built without reading any tensor.
///
/// The table is x or dx, and the picked tensor is y or dy. The index tensors broadcast to one block of positions. Each
/// position pairs a row of the picked tensor with a row of the table, where a row is all that no tensor indexes.
struct GetitemProblem {
  enum Operand { table_operand, picked_operand };

  const char* name;
  Type type;
  void* table;  ///< Slices and integers have been applied.
  void* picked;

  int64_t positions;
  int64_t used;              ///< The first `used` positions move data, and the rest are only checked.
  LoopPlan places;           ///< Row-major through the used positions of the picked tensor. Unset if there are none.
  LoopPlan row;              ///< Unset if no position is used.
  int64_t last_axis;         ///< The length of the block's last axis. A mask has that many true elements, or one.
  bool masks_set_last_axis;  ///< No index tensor has that length, so some mask must.

  int selector_count;
  Selector selectors[max_rank];

  void* errors;  ///< Null, or one element for each selector.
  Type error_type;
  int64_t error_stride;
};

}  // namespace tenon
