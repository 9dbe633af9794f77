#pragma once

#include "core/function_ref.hpp"
#include "core/loop_plan.hpp"
#include "cpu/kernels/softmax.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

/// Cuts tensors of one shape into panels of the lines along one axis, by shapes, strides and types alone.
///
/// Lines are numbered in the order of the walk. The operands are the output, which may be null, and one or two inputs,
/// none of them empty. Any more follow the walk, but no kernel sees them.
class Panels {
 public:
  /// Lines that are evenly spaced in every operand.
  struct Batch {
    int64_t first;
    int64_t lines;
    int64_t offsets[max_loop_operands];
  };

  Panels(std::initializer_list<const ConstView*> operands, int axis, const Context& context);

  Grain grain() const { return grain_; }
  /// What the kernel takes. Operands of another type or grain go through a buffer.
  Type type() const { return type_; }
  int64_t lines() const { return loop_count(plan_); }
  /// In elements: from one line of a batch to the next, and along a line.
  int64_t line_stride(int operand) const { return plan_.axes[0].strides[operand]; }
  int64_t element_stride(int operand) const { return line_.strides[operand]; }

  /// Visits batches that cover all lines, from as many threads as pay.
  void for_each_batch(FunctionRef<void(const Batch&)> visit) const;

  /// Runs `kernel` on all lines. `formula` gives the pass and the parameters, with arrays over all lines.
  void run(PanelKernel kernel, const Panel& formula) const;

 private:
  class Worker;

  int64_t batches() const { return loop_count(plan_, 1) * divide_up(plan_.axes[0].size, batch_lines_); }
  void walk(int64_t begin, int64_t end, FunctionRef<void(const Batch&)> visit) const;
  void run_in_pieces(PanelKernel kernel, const Panel& formula) const;

  const ConstView* views_[max_loop_operands] = {};
  LoopAxis line_ = {};
  LoopPlan plan_;
  Grain grain_;
  Type type_;
  bool staged_[panel_operands] = {};
  int64_t piece_length_;  // The whole length, unless a line outgrows the cache.
  int64_t batch_lines_;
  int threads_;
};

}  // namespace tenon::cpu
