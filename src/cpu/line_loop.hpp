#pragma once

#include "core/function_ref.hpp"
#include "cpu/kernels/lines.hpp"
#include "cpu/tiling.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

struct LineWalk {
  int axis;
  /// Roughly how many times longer the kernel takes than moving the first operand would.
  int effort = 2;
  /// All lines have one length, and the kernel lets them be joined, or cut at any even place.
  bool divisible = false;
};

/// Runs an operator that needs the elements along one axis together: calls `kernel` on each such line once, from as
/// many threads as pay.
///
/// The operands broadcast to the first on the other axes, and each has a length of its own. They are inputs, outputs
/// or states, of any size of type. Those that the kernel cannot use where they lie pass through a buffer.
void for_each_line(std::span<const TileOperand> operands, LineWalk walk, FunctionRef<void(const Lines&)> kernel,
                   const Context& context);

}  // namespace tenon::cpu
