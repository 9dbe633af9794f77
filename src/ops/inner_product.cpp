#include "tenon/detail/inner_product.hpp"

#include <algorithm>
#include <numeric>

#include "core/epilogue.hpp"
#include "cpu/layer_product.hpp"
#include "ops/product.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon {
namespace {

using detail::require;

constexpr int most_src_rank = 5;

/// An operator's name, and what it calls each of the layer's tensors.
struct Names {
  const char* who;
  const char* src;
  const char* weights;
  const char* bias;
  const char* dst;
};
constexpr Names forward = {"inner_product", "src", "weights", "bias", "dst"};
constexpr Names backward_data = {"inner_product_backward_data", "diff_src", "weights", "", "diff_dst"};
constexpr Names backward_weights = {"inner_product_backward_weights", "src", "diff_weights", "diff_bias", "diff_dst"};
constexpr FactorNames src_names = {"src", "src_quantization.scale", "src_quantization.zero_point"};
constexpr FactorNames weights_names = {"weights", "weights_quantization.scale", "weights_quantization.zero_point"};
constexpr FactorNames dst_names = {"dst", "dst_quantization.scale", "dst_quantization.zero_point"};

void check_rank(const char* who, const char* name, const Dims& shape) {
  require(shape.size() >= 2 && shape.size() <= most_src_rank, who, name, " is ", shape, "; its rank must be 2 to ",
          most_src_rank);
}

void check_inputs(const Names& names, const Dims& src, const Dims& weights) {
  check_rank(names.who, names.src, src);
  check_rank(names.who, names.weights, weights);
  require(std::equal(src.begin() + 1, src.end(), weights.begin() + 1, weights.end()), names.who, names.src, " is ", src,
          " but ", names.weights, " is ", weights, "; their input sizes, on all axes but the first, must match");
}

void check_shapes(const Names& names, const Layout& src, const Dims& weights, const Layout* bias, const Layout& dst) {
  const char* const who = names.who;
  check_inputs(names, src.shape(), weights);
  require(dst.rank() == 2, who, names.dst, " is ", dst.shape(), "; its rank must be 2");
  require(dst.shape()[0] == src.shape()[0], who, names.dst, " is ", dst.shape(), " but ", names.src, " is ",
          src.shape(), "; their batch sizes (", dst.shape()[0], ", ", src.shape()[0], ") must match");
  require(dst.shape()[1] == weights[0], who, names.dst, " is ", dst.shape(), " but ", names.weights, " is ", weights,
          "; their output sizes (", dst.shape()[1], ", ", weights[0], ") must match");
  if (bias != nullptr) {
    require(bias->rank() == 1 && bias->shape()[0] == weights[0], who, names.bias, " is ", bias->shape(), " but ",
            names.weights, " is ", weights, "; it must be a vector of ", weights[0]);
  }
}

void check_backward(const Names& names, const Layout& src, const Layout& weights, const Layout* bias,
                    const Layout& dst) {
  check_shapes(names, src, weights.shape(), bias, dst);
  check_float_type(names.who, names.src, src.type());
  check_float_type(names.who, names.weights, weights.type());
  check_float_type(names.who, names.dst, dst.type());
  if (bias != nullptr) check_float_type(names.who, names.bias, bias->type());
}

void multiply_layer(const Call& call, const LayerProduct& layer, const Context& context) {
  if (call.profiled()) call.count_product(layer.src.count(), layer.dst.shape()[1]);
  if (layer.src.count() > 0 && layer.dst.count() > 0) return call.driver().multiply_layer(layer, context);
  // Every sum is empty.
  const View result(const_cast<void*>(layer.written().data()), layer.written(), layer.written().device());
  if (layer.result != LayerProduct::into_dst) {
    if (layer.fusion.beta == 0) call.driver().fill(result, 0, context);
  } else if (result.count() > 0) {
    const ConstView a(nullptr, Layout(layer.src.type(), {result.shape()[0], 0}), result.device());
    const ConstView b(nullptr, Layout(layer.weights.type(), {0, result.shape()[1]}), result.device());
    call.driver().matmul({a, b, result, layer.fusion}, context);
  }
}

/// The arguments of the forward pass, checked but for their memory.
class CheckedForward {
 public:
  CheckedForward(const Layout& src, Type weights_type, const Dims& weights, const Layout& dst,
                 const InnerProductOptions& options, Device device)
      : options_(options),
        src_(forward.who, src_names, options.src_quantization, src.type(), src.shape(), device),
        weights_(forward.who, weights_names, options.weights_quantization, weights_type, weights, device),
        dst_(forward.who, dst_names, options.dst_quantization, dst.type(), dst.shape(), device) {
    check_shapes(forward, src, weights, or_null(options.bias), dst);
    check_factor_types(forward.who, "src", src.type(), "weights", weights_type, device);
    check_result_type(forward.who, "dst", dst.type(), device);
    if (options.bias) check_result_type(forward.who, "bias", options.bias->type(), device);
    if (!options.epilogue.empty()) check_epilogue(forward.who, options.epilogue, "dst", dst, device);

    const int rank = src.rank();
    src_.require_constant_scale(1, rank, "the inputs");
    weights_.require_constant_scale(1, rank, "the inputs");
    weights_.require_constant_zero_point(1, rank, "the inputs");
    if (rank > 2 || (src_.zero_point && src_.zero_point->shape()[0] != 1)) {
      src_.require_constant_zero_point(1, rank, rank > 2 ? "the inputs" : "either the batch or the inputs");
    }
    for (auto* part : {&src_.scale, &src_.zero_point}) keep_axes(*part, 0, 1);
    for (auto* part : {&weights_.scale, &weights_.zero_point}) keep_axes(*part, 1, 0);
  }

  void run(const ConstView& src, const ConstView& weights, bool packed, const View& dst) const {
    const Argument arguments[] = {{"src", src, Argument::input},
                                  {"weights", weights, Argument::input},
                                  {"bias", options_.bias, Argument::input},
                                  {"dst", dst, Argument::output},
                                  src_.scale_argument(),
                                  src_.zero_point_argument(),
                                  weights_.scale_argument(),
                                  weights_.zero_point_argument(),
                                  dst_.scale_argument(),
                                  dst_.zero_point_argument()};
    const Call call(forward.who, options_.context, arguments, options_.epilogue);
    const Fusion fusion = {or_null(options_.bias), 1, 0, src_.fusion(), weights_.fusion(), dst_.fusion(),
                           options_.epilogue};
    multiply_layer(call, {LayerProduct::into_dst, src, weights, dst, fusion, packed}, options_.context);
  }

 private:
  /// Leaves a matrix of these two axes of `part`, which has one element along any other.
  static void keep_axes(std::optional<ConstView>& part, int rows, int columns) {
    if (!part) return;
    const Layout matrix(part->type(), {part->shape()[rows], part->shape()[columns]},
                        {part->strides()[rows], part->strides()[columns]});
    part = ConstView(part->data(), matrix, part->device());
  }

  const InnerProductOptions& options_;
  QuantizationViews src_;
  QuantizationViews weights_;
  QuantizationViews dst_;
};

int64_t count_inputs(const Dims& shape) {
  return std::accumulate(shape.begin() + 1, shape.end(), int64_t{1}, std::multiplies{});
}

detail::Packing packing_of(Type type, const Dims& weights, Device device) {
  return detail::packing_for(type, count_inputs(weights), weights[0], device);
}

/// That of `weights` themselves where packing does not pay.
Dims packed_shape(const ConstView& weights) {
  check_rank("PackedWeights", "weights", weights.shape());
  check_factor_types("PackedWeights", "src", weights.type(), "weights", weights.type(), weights.device());
  const auto [block, group] = packing_of(weights.type(), weights.shape(), weights.device());
  if (block == 0) return weights.shape();
  return {divide_up(weights.shape()[0], block), divide_up(count_inputs(weights.shape()), group), block, group};
}

}  // namespace

void detail::check_inner_product(const Layout& src, const Layout& weights, const Layout& dst,
                                 const InnerProductOptions& options, Device device) {
  const CheckedForward checked(src, weights.type(), weights.shape(), dst, options, device);
}

void detail::check_inner_product_backward_data(const Layout& diff_dst, const Layout& weights, const Layout& diff_src,
                                               Device /*device*/) {
  check_backward(backward_data, diff_src, weights, nullptr, diff_dst);
}

void detail::check_inner_product_backward_weights(const Layout& src, const Layout& diff_dst, const Layout& diff_weights,
                                                  const Layout* diff_bias, Device /*device*/) {
  check_backward(backward_weights, src, diff_weights, diff_bias, diff_dst);
}

void detail::inner_product_packed(ConstView src, ConstView packed, View dst, const InnerProductOptions& options) {
  check_rank(forward.who, "src", src.shape());
  require(dst.rank() == 2, forward.who, "dst is ", dst.shape(), "; its rank must be 2");
  Dims weights = src.shape();
  weights[0] = dst.shape()[1];
  const CheckedForward checked(src, packed.type(), weights, dst, options, src.device());
  check_packed(forward.who, "weights", packed, count_inputs(weights), weights[0]);
  checked.run(src, packed, true, dst);
}

PackedWeights::PackedWeights(ConstView weights, const Context& context)
    : shape_(weights.shape()), packed_(weights.type(), packed_shape(weights), weights.device()) {
  const View packed = packed_.view();
  const Call call("PackedWeights", context,
                  {{"weights", weights, Argument::input}, {"packed", packed, Argument::output}});
  const bool packs = packing_of(weights.type(), shape_, weights.device()).block > 0;
  (packs ? cpu::pack_weights : call.driver().copy)(weights, packed, context);
}

Dims inner_product_shape(const Dims& src, const Dims& weights) {
  check_inputs(forward, Layout(Type::f32, src).shape(), Layout(Type::f32, weights).shape());
  return {src[0], weights[0]};
}

void inner_product(ConstView src, ConstView weights, View dst, const InnerProductOptions& options) {
  CheckedForward(src, weights.type(), weights.shape(), dst, options, src.device()).run(src, weights, false, dst);
}

void inner_product(ConstView src, const PackedWeights& weights, View dst, const InnerProductOptions& options) {
  const ConstView packed = weights.packed_.view();
  CheckedForward(src, packed.type(), weights.shape_, dst, options, src.device())
      .run(src, packed, packing_of(packed.type(), weights.shape_, packed.device()).block > 0, dst);
}

void inner_product_backward_data(ConstView diff_dst, ConstView weights, View diff_src,
                                 const InnerProductBackwardDataOptions& options) {
  detail::check_inner_product_backward_data(diff_dst, weights, diff_src, diff_src.device());
  const Call call(backward_data.who, options.context,
                  {{"diff_dst", diff_dst, Argument::input},
                   {"weights", weights, Argument::input},
                   {"diff_src", diff_src, Argument::output}});
  multiply_layer(call, {LayerProduct::into_src, diff_src, weights, diff_dst, {}}, options.context);
}

void inner_product_backward_weights(ConstView src, ConstView diff_dst, View diff_weights,
                                    const InnerProductBackwardWeightsOptions& options) {
  detail::check_inner_product_backward_weights(src, diff_dst, diff_weights, or_null(options.diff_bias), src.device());
  const Call call(backward_weights.who, options.context,
                  {{"src", src, Argument::input},
                   {"diff_dst", diff_dst, Argument::input},
                   {"diff_weights", diff_weights, Argument::output},
                   {"diff_bias", options.diff_bias, Argument::output}});
  if (options.diff_bias) call.driver().sum_rows(diff_dst, *options.diff_bias, options.accumulate, options.context);
  const Fusion fusion = {.beta = options.accumulate ? 1.0F : 0.0F};
  multiply_layer(call, {LayerProduct::into_weights, src, diff_weights, diff_dst, fusion}, options.context);
}

}  // namespace tenon
