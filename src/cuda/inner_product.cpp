// A layer's three passes as one matrix product each. What cuBLASLt cannot take as it lies goes through scratch.

#include <array>
#include <cstdint>

#include "core/loop_plan.hpp"
#include "cuda/matmul.hpp"
#include "cuda/operators.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cuda {
namespace {

bool is_aligned(const ConstView& view) { return reinterpret_cast<std::uintptr_t>(view.data()) % matrix_alignment == 0; }

Layout input_axes(const ConstView& view) {
  return {view.type(), Dims(view.shape().begin() + 1, view.shape().end()),
          Dims(view.strides().begin() + 1, view.strides().end())};
}

/// `view` with its input axes in the order of `plan`, where it is operand `operand`.
View in_plan_order(const ConstView& view, const LoopPlan& plan, int operand) {
  Dims shape = {view.shape()[0]};
  Dims strides = {view.strides()[0]};
  for (int axis = plan.rank - 1; axis >= 0; --axis) {
    shape.push_back(plan.axes[axis].size);
    strides.push_back(plan.axes[axis].strides[operand]);
  }
  void* first = advance(const_cast<void*>(view.data()), plan.offsets[operand] * size_of(view.type()));
  return {first, Layout(view.type(), shape, strides), view.device()};
}

/// [rows, all the other axes as one], if they merge and BLAS can describe the result.
std::optional<Layout> as_matrix(const ConstView& view) {
  const Layout inputs = input_axes(view);
  const LoopPlan merged = plan_row_major(inputs.shape(), {&inputs});
  const Layout matrix(view.type(), {view.shape()[0], inputs.count()}, {view.strides()[0], merged.axes[0].strides[0]});
  return merged.axes[0].size == inputs.count() && lines_of(matrix) ? std::optional(matrix) : std::nullopt;
}

/// The elements from the first to the last, for strides that are not negative.
int64_t span_of(const Layout& layout) {
  int64_t span = 1;
  for (int axis = 0; axis < layout.rank(); ++axis) span += (layout.shape()[axis] - 1) * layout.strides()[axis];
  return span;
}

// A thinner slice of a wide matrix is always copied densely, so that no stand-in is as large as its parent.
constexpr int64_t most_spread = 4;

/// A tensor as a matrix that cuBLASLt takes: the tensor itself, or a stand-in.
class Operand {
 public:
  Operand(const View& tensor, Type type, detail::DeviceScratch& scratch) : tensor_(tensor), stand_in_(tensor) {
    const bool has_layout =
        tensor.type() == type && as_matrix(tensor) && span_of(tensor) <= most_spread * tensor.count();
    if (has_layout && is_aligned(tensor)) return;
    // A tensor that is only misaligned keeps its strides, so that the same kernel gives the same bits.
    const Layout layout = has_layout ? Layout(tensor) : Layout(type, tensor.shape());

    stand_in_ = View(scratch.take<char>(span_of(layout) * size_of(type)), layout, tensor.device());
  }

  const View& elements() const { return stand_in_; }
  View matrix() const { return {stand_in_.data(), as_matrix(stand_in_).value(), tensor_.device()}; }

  void load(const Context& context) const {
    if (stand_in_.data() != tensor_.data()) copy(tensor_, stand_in_, context);
  }
  void store(const Context& context) const {
    if (stand_in_.data() != tensor_.data()) copy(stand_in_, tensor_, context);
  }

 private:
  View tensor_;
  View stand_in_;
};

class Pass {
 public:
  Pass(const LayerProduct& layer, const std::array<View, 3>& tensors, const Context& context)
      : layer_(layer), tensors_(tensors), context_(context), scratch_(layer.dst.device(), context) {}

  void run() {
    const View& left = tensors_[layer_.result == LayerProduct::into_dst ? 0 : 2];
    const View& right = tensors_[layer_.result == LayerProduct::into_weights ? 0 : 1];
    const Type type = left.type() == right.type() ? left.type() : Type::f32;
    const View a = load(left, type, layer_.result == LayerProduct::into_weights);
    const View b = load(right, type, layer_.result == LayerProduct::into_dst);

    const bool one_type = result().type() == type && (layer_.bias == nullptr || layer_.bias->type() == type);
    if (one_type && multiply_in_type(a, b)) return;
    detail::require_support(multiply_in_f32(a, b), "inner_product", "cuBLASLt has no kernel for ", a.shape(), " times ",
                            b.shape(), " in ", type);
  }

 private:
  const View& result() const { return tensors_[layer_.result]; }

  View load(const View& tensor, Type type, bool transpose) {
    const Operand operand(tensor, type, scratch_);
    operand.load(context_);
    return transpose ? transposed(operand.matrix()) : operand.matrix();
  }

  /// The usual way, with the bias in cuBLASLt's epilogue.
  bool multiply_in_type(const View& a, const View& b) {
    const Operand c(result(), a.type(), scratch_);
    const void* bias = nullptr;
    if (layer_.bias != nullptr) {
      if (!lines_of(c.matrix()).value().are_rows) return false;
      bias = dense_bias();
    }
    if (layer_.accumulate) c.load(context_);
    if (!multiply(a, b, c.matrix(), bias, layer_.accumulate, context_)) return false;
    c.store(context_);
    return true;
  }

  /// Adds the product to an f32 matrix that starts as the bias or the old result, so that it is rounded only once.
  bool multiply_in_f32(const View& a, const View& b) {
    const Operand c(result(), Type::f32, scratch_);
    if (layer_.accumulate) c.load(context_);
    if (layer_.bias != nullptr) copy(*layer_.bias, c.elements(), context_);
    if (!multiply(a, b, c.matrix(), nullptr, layer_.accumulate || layer_.bias != nullptr, context_)) return false;
    c.store(context_);
    return true;
  }

  const void* dense_bias() {
    const ConstView& bias = *layer_.bias;
    if (is_aligned(bias) && (bias.count() == 1 || bias.strides()[0] == 1)) return bias.data();
    const View dense(scratch_.take<char>(bias.count() * size_of(bias.type())), Layout(bias.type(), bias.shape()),
                     bias.device());
    copy(bias, dense, context_);
    return dense.data();
  }

  const LayerProduct& layer_;
  const std::array<View, 3>& tensors_;  // src, weights and dst.
  const Context& context_;
  detail::DeviceScratch scratch_;
};

}  // namespace

void multiply_layer(const LayerProduct& layer, const Context& context) {
  const Layout src = input_axes(layer.src);
  const Layout weights = input_axes(layer.weights);
  const int64_t batch = layer.dst.shape()[0];
  const int64_t outputs = layer.dst.shape()[1];
  detail::require_support(max(src.count(), max(batch, outputs)) <= INT32_MAX, "inner_product", "on CUDA the batch (",
                          batch, "), the inputs (", src.count(), ") and the outputs (", outputs,
                          ") must each be under 2^31");

  // The inputs are taken in the order of the larger tensor, so that it is the smaller that may need a stand-in.
  const bool weights_lead = outputs >= batch;
  const LoopPlan plan = plan_loops(src.shape(), {weights_lead ? &weights : &src, weights_lead ? &src : &weights});
  const std::array tensors = {in_plan_order(layer.src, plan, weights_lead ? 1 : 0),
                              in_plan_order(layer.weights, plan, weights_lead ? 0 : 1),
                              View(const_cast<void*>(layer.dst.data()), layer.dst, layer.dst.device())};
  Pass(layer, tensors, context).run();
}

}  // namespace tenon::cuda
