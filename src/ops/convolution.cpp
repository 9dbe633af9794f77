#include "tenon/detail/convolution.hpp"

#include <algorithm>

#include "cpu/convolution/convolution.hpp"
#include "cpu/copy.hpp"
#include "cpu/reduce.hpp"
#include "ops/convolution_shapes.hpp"
#include "ops/parameter.hpp"
#include "ops/product.hpp"

namespace tenon {
namespace {

using detail::ConvolutionPass;

constexpr FactorNames src_names = {"src", "src_quantization.scale", "src_quantization.zero_point"};
constexpr FactorNames weights_names = {"weights", "weights_quantization.scale", "weights_quantization.zero_point"};
constexpr FactorNames dst_names = {"dst", "dst_quantization.scale", "dst_quantization.zero_point"};

View writable(const ConstView& view) { return {const_cast<void*>(view.data()), view, view.device()}; }

/// Lets the engine's strides say that the weights are packed.
void use_packed(const char* who, cpu::Convolution& convolution) {
  cpu::Filters& filters = convolution.weights;
  const auto [block, group] = cpu::filter_packing(filters.type, convolution.inputs, convolution.outputs);
  detail::require(block > 0, who, "weights is packed, but its shape has no packed form");
  filters.input = block;
  filters.output = group;
  filters.panel = round_up(convolution.inputs, group) * block;
  for (int axis = cpu::image_axes - 1; axis >= 0; filters.panel *= convolution.sweeps[axis--].taps) {
    filters.tap[axis] = filters.panel;
  }
  filters.group = divide_up(convolution.outputs, block) * filters.panel;
}

/// A pass whose arguments are checked, but for their memory.
class CheckedPass {
 public:
  explicit CheckedPass(const ConvolutionPass& pass)
      : pass_(pass),
        options_(pass.options),
        names_(names_of(pass)),
        convolution_(checked_convolution(pass)),
        src_(names_.who, src_names, options_.src_quantization, pass.src.type(), pass.src.shape(), {}),
        weights_(names_.who, weights_names, along_outputs(options_.weights_quantization), pass.weights.type(),
                 {pass.dst.shape()[1]}, {}),
        dst_(names_.who, dst_names, options_.dst_quantization, pass.dst.type(), pass.dst.shape(), {}) {
    pass.direction == ConvolutionPass::forward ? check_forward() : check_backward();
    detail::require(
        ConvolutionAlgorithm::fastest <= options_.algorithm && options_.algorithm <= ConvolutionAlgorithm::winograd,
        names_.who, "algorithm is ", static_cast<int>(options_.algorithm), ", which names none");
    if (pass.packed) use_packed(names_.who, convolution_);
  }

  bool uses_winograd() const {
    return cpu::uses_winograd(convolution_, pass_.direction == ConvolutionPass::backward_weights, options_.algorithm);
  }

  void run() const {
    const auto role = [&](ConvolutionPass::Direction writer) {
      return pass_.direction == writer ? Argument::output : Argument::input;
    };
    const Argument arguments[] = {{names_.src, pass_.src, role(ConvolutionPass::backward_data)},
                                  {names_.weights, pass_.weights, role(ConvolutionPass::backward_weights)},
                                  {names_.bias, options_.bias, role(ConvolutionPass::backward_weights)},
                                  {names_.dst, pass_.dst, role(ConvolutionPass::forward)},
                                  src_.scale_argument(),
                                  src_.zero_point_argument(),
                                  weights_.scale_argument(),
                                  weights_.zero_point_argument(),
                                  dst_.scale_argument(),
                                  dst_.zero_point_argument()};
    const Call call(names_.who, options_.context, arguments, options_.epilogue);
    call.require_cpu("convolutions");
    if (call.profiled()) tell_profile(call);
    pass_.direction == ConvolutionPass::backward_weights ? write_weights() : write_image();
  }

 private:
  static Quantization along_outputs(const Quantization& given) { return {given.scale, given.zero_point, 0}; }

  void tell_profile(const Call& call) const {
    // Each element of the narrow side meets one channel's share of the weights.
    const ConstView& narrow = pass_.transposed ? pass_.src : pass_.dst;
    if (narrow.count() == 0) return;
    call.count_product(narrow.count(), pass_.weights.count() / narrow.shape()[1]);
    const bool into_weights = pass_.direction == ConvolutionPass::backward_weights;
    if (options_.algorithm == ConvolutionAlgorithm::direct &&
        cpu::uses_winograd(convolution_, into_weights, ConvolutionAlgorithm::fastest)) {
      call.note_winograd_would_run();
    }
  }

  void check_forward() const {
    const char* const who = names_.who;
    check_factor_types(who, "src", pass_.src.type(), "weights", pass_.weights.type(), {});
    check_result_type(who, "dst", pass_.dst.type(), {});
    if (options_.bias) check_result_type(who, "bias", options_.bias->type(), {});
    if (!options_.epilogue.empty()) check_epilogue(who, options_.epilogue, "dst", pass_.dst, {});
    src_.require_constant_scale(1, pass_.src.rank(), "all but the batch");
    src_.require_constant_zero_point(0, 1, "all but the channels");
    src_.require_constant_zero_point(2, pass_.src.rank(), "all but the channels");
  }

  void check_backward() const {
    check_float_type(names_.who, names_.src, pass_.src.type());
    check_float_type(names_.who, names_.weights, pass_.weights.type());
    check_float_type(names_.who, names_.dst, pass_.dst.type());
    if (options_.bias) check_float_type(names_.who, names_.bias, options_.bias->type());
  }

  std::optional<ConstView> along_channels(const std::optional<ConstView>& vector) const {
    return vector ? std::optional(at_rank(*vector, pass_.dst.rank(), 1)) : std::nullopt;
  }

  void write_image() const {
    const ConstView& written = pass_.direction == ConvolutionPass::forward ? pass_.dst : pass_.src;
    if (written.count() == 0) return;
    const std::optional<ConstView> bias = along_channels(options_.bias);
    const std::optional<ConstView> scale = along_channels(weights_.scale);
    const std::optional<ConstView> zero_point = along_channels(weights_.zero_point);
    const Fusion fusion = {.bias = or_null(bias),
                           .a = src_.fusion(),
                           .b = {or_null(scale), or_null(zero_point)},
                           .c = dst_.fusion(),
                           .epilogue = options_.epilogue};
    cpu::convolve(convolution_, fusion, written, options_.algorithm, options_.context);
  }

  void write_weights() const {
    const std::optional<ConstView> bias = along_channels(options_.bias);
    const bool sums = pass_.src.count() > 0 && pass_.dst.count() > 0;
    // The engine sums the narrow side as it goes.
    const bool sums_bias = bias && sums && !pass_.transposed;
    if (bias && !sums_bias && bias->count() > 0) {
      ReduceOptions reduction = {options_.context};
      if (pass_.accumulate) reduction.epilogue = {Accumulate{}};
      cpu::reduce(pass_.dst, writable(*bias), reduction);
    }
    if (sums) {
      const cpu::WeightGradient gradient = {sums_bias ? cpu::image_of(*bias, bias->rank()) : cpu::Image{},
                                            pass_.accumulate};
      cpu::convolve_into_weights(convolution_, gradient, options_.algorithm, options_.context);
    } else if (!pass_.accumulate && pass_.weights.count() > 0) {
      cpu::fill(writable(pass_.weights), 0, options_.context);
    }
  }

  const ConvolutionPass& pass_;
  const ConvolutionOptions& options_;
  const ConvolutionNames& names_;
  cpu::Convolution convolution_;
  QuantizationViews src_;
  QuantizationViews weights_;
  QuantizationViews dst_;
};

void backward_data(bool transposed, const ConstView& diff_dst, const ConstView& weights,
                   const ConvolutionGeometry& geometry, const View& diff_src,
                   const ConvolutionBackwardDataOptions& options) {
  detail::convolve({ConvolutionPass::backward_data,
                    transposed,
                    diff_src,
                    weights,
                    diff_dst,
                    geometry,
                    {.context = options.context, .algorithm = options.algorithm}});
}

void backward_weights(bool transposed, const ConstView& src, const ConstView& diff_dst,
                      const ConvolutionGeometry& geometry, const View& diff_weights,
                      const ConvolutionBackwardWeightsOptions& options) {
  detail::convolve({ConvolutionPass::backward_weights,
                    transposed,
                    src,
                    diff_weights,
                    diff_dst,
                    geometry,
                    {.context = options.context, .bias = options.diff_bias, .algorithm = options.algorithm},
                    options.accumulate});
}

}  // namespace

detail::Packing detail::filter_packing(Type type, int64_t reads, int64_t writes) {
  return cpu::filter_packing(type, reads, writes);
}

void detail::check_convolution(const ConvolutionPass& pass) { const CheckedPass checked(pass); }

bool detail::uses_winograd(const ConvolutionPass& pass) { return CheckedPass(pass).uses_winograd(); }

void detail::convolve(const ConvolutionPass& pass) { CheckedPass(pass).run(); }

void convolution(ConstView src, ConstView weights, const ConvolutionGeometry& geometry, View dst,
                 const ConvolutionOptions& options) {
  detail::convolve({ConvolutionPass::forward, false, src, weights, dst, geometry, options});
}

void convolution_backward_data(ConstView diff_dst, ConstView weights, const ConvolutionGeometry& geometry,
                               View diff_src, const ConvolutionBackwardDataOptions& options) {
  backward_data(false, diff_dst, weights, geometry, diff_src, options);
}

void convolution_backward_weights(ConstView src, ConstView diff_dst, const ConvolutionGeometry& geometry,
                                  View diff_weights, const ConvolutionBackwardWeightsOptions& options) {
  backward_weights(false, src, diff_dst, geometry, diff_weights, options);
}

void transposed_convolution(ConstView src, ConstView weights, const ConvolutionGeometry& geometry, View dst,
                            const ConvolutionOptions& options) {
  detail::convolve({ConvolutionPass::forward, true, src, weights, dst, geometry, options});
}

void transposed_convolution_backward_data(ConstView diff_dst, ConstView weights, const ConvolutionGeometry& geometry,
                                          View diff_src, const ConvolutionBackwardDataOptions& options) {
  backward_data(true, diff_dst, weights, geometry, diff_src, options);
}

void transposed_convolution_backward_weights(ConstView src, ConstView diff_dst, const ConvolutionGeometry& geometry,
                                             View diff_weights, const ConvolutionBackwardWeightsOptions& options) {
  backward_weights(true, src, diff_dst, geometry, diff_weights, options);
}

}  // namespace tenon
