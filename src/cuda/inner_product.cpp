// A layer's three passes as one matmul each. A tensor whose input axes do not merge goes through scratch.

#include <array>

#include "cuda/blas.hpp"
#include "cuda/operators.hpp"
#include "cuda/stand_in.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon::cuda {
namespace {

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

LoopAxis innermost_inputs(const ConstView& view) {
  const Layout inputs = input_axes(view);
  return plan_row_major(inputs.shape(), {&inputs}).axes[0];
}

/// `tensor` where its input axes merge into one.
StandIn flattenable(const ConstView& tensor, detail::DeviceScratch& scratch) {
  if (innermost_inputs(tensor).size == input_axes(tensor).count()) return StandIn(tensor);
  return {tensor, Layout(tensor.type(), tensor.shape()), scratch};
}

View flattened(const View& view) {
  const LoopAxis inputs = innermost_inputs(view);
  const Layout matrix(view.type(), {view.shape()[0], inputs.size}, {view.strides()[0], inputs.strides[0]});
  return {view.data(), matrix, view.device()};
}

}  // namespace

void multiply_layer(const LayerProduct& layer, const Context& context) {
  const int64_t batch = layer.dst.shape()[0];
  const int64_t inputs = layer.src.count() / batch;
  const int64_t outputs = layer.dst.shape()[1];
  detail::require_support(max(inputs, max(batch, outputs)) <= INT32_MAX, "inner_product", "on CUDA the batch (", batch,
                          "), the inputs (", inputs, ") and the outputs (", outputs, ") must each be under 2^31");

  // The inputs are taken in the order of the larger tensor, so that it is the smaller that may need a stand-in.
  const bool weights_lead = outputs >= batch;
  const Layout leading = input_axes(weights_lead ? layer.weights : layer.src);
  const Layout following = input_axes(weights_lead ? layer.src : layer.weights);
  const LoopPlan plan = plan_loops(leading.shape(), {&leading, &following});

  detail::DeviceScratch scratch(layer.dst.device(), context);
  const std::array tensors = {flattenable(in_plan_order(layer.src, plan, weights_lead ? 1 : 0), scratch),
                              flattenable(in_plan_order(layer.weights, plan, weights_lead ? 0 : 1), scratch),
                              StandIn(layer.dst)};
  const StandIn& result = tensors[layer.result];
  for (const StandIn& tensor : tensors) {
    if (&tensor != &result || layer.fusion.beta != 0) tensor.load(context);
  }

  const View src = flattened(tensors[0].view());
  const View weights = flattened(tensors[1].view());
  const View& dst = tensors[2].view();
  switch (layer.result) {
    case LayerProduct::into_src:
      matmul({dst, weights, src, layer.fusion}, context);
      break;
    case LayerProduct::into_weights:
      matmul({transposed(dst), src, weights, layer.fusion}, context);
      break;
    case LayerProduct::into_dst:
      matmul({src, transposed(weights), dst, layer.fusion}, context);
      break;
  }
  result.store(context);
}

}  // namespace tenon::cuda
