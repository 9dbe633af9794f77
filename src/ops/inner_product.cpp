#include "tenon/detail/inner_product.hpp"

#include <algorithm>
#include <array>

#include "core/call.hpp"
#include "core/loop_plan.hpp"
#include "cpu/copy.hpp"
#include "cpu/matrix_product.hpp"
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

void check_rank(const char* who, const char* name, const Dims& shape) {
  require(shape.size() >= 2 && shape.size() <= most_src_rank, who, name, " is ", shape, "; its rank must be 2 to ",
          most_src_rank);
}

void check_type(const char* who, const char* name, Type type, Device device) {
  const bool on_cpu = device.kind == Device::Kind::cpu;
  detail::require_support(type == Type::f32 || (!on_cpu && (type == Type::bf16 || type == Type::f16)), who, name,
                          " is ", type,
                          on_cpu ? "; on the CPU only f32 is supported" : "; on CUDA it must be f32, bf16 or f16");
}

void check_inputs(const Names& names, const Dims& src, const Dims& weights) {
  check_rank(names.who, names.src, src);
  check_rank(names.who, names.weights, weights);
  require(std::equal(src.begin() + 1, src.end(), weights.begin() + 1, weights.end()), names.who, names.src, " is ", src,
          " but ", names.weights, " is ", weights, "; their input sizes, on all axes but the first, must match");
}

void check_layer(const Names& names, const Layout& src, Type weights_type, const Dims& weights, const Layout* bias,
                 const Layout& dst, Device device) {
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
    check_type(who, names.bias, bias->type(), device);
  }
  check_type(who, names.src, src.type(), device);
  check_type(who, names.weights, weights_type, device);
  check_type(who, names.dst, dst.type(), device);
}

void multiply_layer(const Call& call, const LayerProduct& layer, const Context& context) {
  if (layer.src.count() > 0 && layer.dst.count() > 0) return call.driver().multiply_layer(layer, context);
  // Every sum is empty.
  const ConstView& result = *std::array{&layer.src, &layer.weights, &layer.dst}[layer.result];
  const View view(const_cast<void*>(result.data()), result, result.device());
  if (layer.bias != nullptr) return call.driver().copy(*layer.bias, view, context);
  if (!layer.accumulate) call.driver().fill(view, 0, context);
}

void run_forward(const ConstView& src, const ConstView& weights, bool packed, const View& dst,
                 const InnerProductOptions& options) {
  const Call call(forward.who, options.context,
                  {{"src", src, Argument::input},
                   {"weights", weights, Argument::input},
                   {"bias", options.bias, Argument::input},
                   {"dst", dst, Argument::output}});
  if (packed) call.require_cpu("weights in blocks");
  multiply_layer(call, {LayerProduct::into_dst, src, weights, dst, or_null(options.bias), false, packed},
                 options.context);
}

/// Whether `packed` is dense, with its blocks outermost, a block's outputs innermost, and the input axes in any order.
bool has_dense_blocks(const Layout& packed) {
  if (packed.count() == 0) return true;
  const Layout block(packed.type(), Dims(packed.shape().begin() + 1, packed.shape().end()),
                     Dims(packed.strides().begin() + 1, packed.strides().end()));
  const LoopPlan plan = plan_loops(block.shape(), {&block});
  const bool adjacent = packed.shape()[0] == 1 || packed.strides()[0] == block.count();
  return adjacent && block.strides()[block.rank() - 1] == 1 && plan.axes[0].size == block.count() &&
         plan.offsets[0] == 0;
}

/// [blocks, inputs..., block] where packing pays, and otherwise the shape of `weights`.
Dims packed_shape(const ConstView& weights) {
  check_rank("PackedWeights", "weights", weights.shape());
  check_type("PackedWeights", "weights", weights.type(), weights.device());
  Dims shape = weights.shape();
  const int64_t block =
      detail::packed_block(weights.type(), shape[0], weights.count() / max(shape[0], 1), weights.device());
  if (block == 0) return shape;
  shape[0] = divide_up(shape[0], block);
  shape.push_back(block);
  return shape;
}

/// Copies `blocks` x `width` outputs into `packed`, from block `first` on.
void pack_blocks(const ConstView& weights, const View& packed, int64_t first, int64_t blocks, int64_t width,
                 const Context& context) {
  const int last = weights.rank();
  const int64_t block = packed.shape()[last];
  Dims shape = packed.shape();
  shape[0] = blocks;
  shape[last] = width;
  Dims strides = weights.strides();
  strides.push_back(strides[0]);
  strides[0] *= block;
  cpu::copy(ConstView(weights.data<float>() + first * strides[0], shape, strides),
            View(packed.data<float>() + first * packed.strides()[0], shape, packed.strides()), context);
}

}  // namespace

void detail::check_inner_product(const Layout& src, const Layout& weights, const Layout* bias, const Layout& dst,
                                 Device device) {
  check_layer(forward, src, weights.type(), weights.shape(), bias, dst, device);
}

void detail::check_inner_product_backward_data(const Layout& diff_dst, const Layout& weights, const Layout& diff_src,
                                               Device device) {
  check_layer(backward_data, diff_src, weights.type(), weights.shape(), nullptr, diff_dst, device);
}

void detail::check_inner_product_backward_weights(const Layout& src, const Layout& diff_dst, const Layout& diff_weights,
                                                  const Layout* diff_bias, Device device) {
  check_layer(backward_weights, src, diff_weights.type(), diff_weights.shape(), diff_bias, diff_dst, device);
}

int64_t detail::packed_block(Type type, int64_t outputs, int64_t inputs, Device device) {
  return device.kind == Device::Kind::cpu && type == Type::f32 && inputs > 0 && cpu::packing_pays(outputs)
             ? cpu::panel_columns()
             : 0;
}

void detail::inner_product_packed(ConstView src, ConstView packed, View dst, const InnerProductOptions& options) {
  const int64_t block = cpu::panel_columns();
  require(dst.rank() == 2, forward.who, "dst is ", dst.shape(), "; its rank must be 2");
  const int64_t outputs = dst.shape()[1];
  require(packed.rank() > 2 && packed.shape()[0] == divide_up(outputs, block) &&
              packed.shape()[packed.rank() - 1] == block && has_dense_blocks(packed),
          forward.who, "the packed weights are ", packed.shape(), " with strides ", Listed{packed.strides()},
          " but dst is ", dst.shape(), "; they must be ", divide_up(outputs, block), " dense blocks of ", block,
          " outputs");
  Dims weights(packed.shape().begin(), packed.shape().end() - 1);
  weights[0] = outputs;
  check_layer(forward, src, packed.type(), weights, or_null(options.bias), dst, src.device());
  run_forward(src, packed, true, dst, options);
}

PackedWeights::PackedWeights(ConstView weights, const Context& context)
    : shape_(weights.shape()), packed_(weights.type(), packed_shape(weights), weights.device()) {
  const View packed = packed_.view();
  const Call call("PackedWeights", context,
                  {{"weights", weights, Argument::input}, {"packed", packed, Argument::output}});
  if (packed.rank() == weights.rank()) {
    call.driver().copy(weights, packed, context);
    return;
  }
  const int64_t block = packed.shape()[weights.rank()];
  const int64_t whole = shape_[0] / block;
  pack_blocks(weights, packed, 0, whole, block, context);
  if (const int64_t rest = shape_[0] % block; rest > 0) {
    const int64_t block_floats = packed.strides()[0];
    cpu::fill(View(packed.data<float>() + whole * block_floats, {block_floats}), 0, context);
    pack_blocks(weights, packed, whole, 1, rest, context);
  }
}

Dims inner_product_shape(const Dims& src, const Dims& weights) {
  check_inputs(forward, Layout(Type::f32, src).shape(), Layout(Type::f32, weights).shape());
  return {src[0], weights[0]};
}

void inner_product(ConstView src, ConstView weights, View dst, const InnerProductOptions& options) {
  detail::check_inner_product(src, weights, or_null(options.bias), dst, src.device());
  run_forward(src, weights, false, dst, options);
}

void inner_product(ConstView src, const PackedWeights& weights, View dst, const InnerProductOptions& options) {
  check_layer(forward, src, weights.packed_.type(), weights.shape_, or_null(options.bias), dst, src.device());
  const ConstView packed = weights.packed_.view();
  run_forward(src, packed, packed.rank() > src.rank(), dst, options);
}

void inner_product_backward_data(ConstView diff_dst, ConstView weights, View diff_src,
                                 const InnerProductBackwardDataOptions& options) {
  detail::check_inner_product_backward_data(diff_dst, weights, diff_src, diff_src.device());
  const Call call(backward_data.who, options.context,
                  {{"diff_dst", diff_dst, Argument::input},
                   {"weights", weights, Argument::input},
                   {"diff_src", diff_src, Argument::output}});
  multiply_layer(call, {LayerProduct::into_src, diff_src, weights, diff_dst}, options.context);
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
  multiply_layer(call, {LayerProduct::into_weights, src, diff_weights, diff_dst, nullptr, options.accumulate},
                 options.context);
}

}  // namespace tenon
