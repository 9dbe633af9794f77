#pragma once

#include <algorithm>

#include "dnnl/execution.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/quantization.hpp"

namespace tenon::onednn {

/// The step that multiplies by `scale`. Adding -0 changes no value, not even a zero's sign.
inline Activation times(float scale) { return {Activation::linear, scale, -0.0F}; }

/// Whether a post-op is a `Kind`.
template <class Kind>
bool has_step(const dnnl_primitive_attr& attr) {
  return std::ranges::any_of(attr.post_ops.steps,
                             [](const PostOp& step) { return std::holds_alternative<Kind>(step); });
}

/// `shape` with a size of 1 on the axes that are not in `mask`.
Dims masked_shape(Dims shape, int mask);

/// As `outline_of`, with `stand_in` for each size that comes at execution.
Layout open_outline_of(const Desc& desc, const char* name, int64_t stand_in, std::optional<Type> type = {});

/// An operation's scales, zero points and post-ops in the engine's terms. In oneDNN 2, for every primitive:
///
///   dst = post_ops(output_scales * x) + dst's zero point
///
/// where x already includes the bias. The engine scales before it adds a bias, so here the scales are a step.
class Fusion {
 public:
  /// For the checks at creation: the views that it gives have no data.
  /// Where `dst` leaves a size for execution, the number of values along that axis is checked then.
  explicit Fusion(const Operation& operation, const Desc& dst = zero_desc);
  explicit Fusion(Execution& run) : operation_(run.operation()), run_(&run) {}

  /// The zero point of a product's src or weights, which has this shape.
  void quantize(const Role& role, const Dims& shape, Quantization& result) const;

  /// Appends the step that takes the zero point from a source of this shape.
  void subtract_zero_point(const Dims& src, Epilogue& steps) const;

  /// Appends the steps from x to a dst of this shape.
  void append_steps(const Dims& dst, Epilogue& steps) const;

  /// The same for one stretch: `scales`, the post-ops from `first` up to `last`, and dst's zero point if they end
  /// there.
  void append_steps(const Scales& scales, int first, int last, const Dims& dst, Epilogue& steps) const;

 private:
  void append(const PostOp& post_op, int index, const Dims& dst, Epilogue& steps) const;
  std::optional<ConstView> zero_point(const Role& role, const Dims& shape) const;

  template <class T, int neutral>
  ConstView values_of(const Masked<T, neutral>& values, const Role& role, const Dims& shape) const;
  ConstView operand(const Role& role, const Desc& desc) const;
  ConstView given(const Role& role, const Layout& layout) const;

  const Operation& operation_;
  Execution* run_ = nullptr;
  int open_axes_ = 0;
};

/// Refuses a product's zero points where nothing is quantised.
void check_zero_points(const dnnl_primitive_attr& attr, const Desc& src, const Desc& weights, const Desc& dst);

}  // namespace tenon::onednn
