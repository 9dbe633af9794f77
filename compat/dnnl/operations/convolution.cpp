#include <algorithm>

#include "dnnl/convolver.hpp"
#include "dnnl/fusion.hpp"
#include "dnnl/requirements.hpp"
#include "dnnl/reusable.hpp"

namespace tenon::onednn {
namespace {

/// What both kinds below have: the convolution that the descriptor describes.
class ConvolutionOperation : public Described<ConvolutionDesc> {
 protected:
  ConvolutionOperation(const void* desc, const Request& request) : Described(desc, request), pass_(desc_) {
    const char* name = dnnl_prim_kind2str(kind());
    require_cpu(*this, name);
    (pass_.runs_forward() ? refuse_foreign_attributes : require_neutral)(attr(), name);
    require_support(attr().zero_points[zero_point_slot(DNNL_ARG_WEIGHTS)].mask() == 0, name,
                    "the weights may have only one zero point");
    check_zero_points(attr(), *pass_.tensors().src, *pass_.tensors().weights, *pass_.tensors().dst);
    if (fuses()) pass_.check_shapes();  // The attributes are read against them before the whole is checked.
  }

  /// Sets the zero points of src and weights, and empties the epilogue.
  void quantize(const Fusion& fusion, ConvolutionOptions& options) const {
    fusion.quantize(role::src, shape_of(*pass_.tensors().src), options.src_quantization);
    fusion.quantize(role::weights, shape_of(desc_.weights_desc), options.weights_quantization);
    options.epilogue.clear();
  }

  void declare_all_but_dst() {
    declare(*pass_.roles().src, *pass_.tensors().src);
    declare(*pass_.roles().weights, *pass_.tensors().weights);
    if (!is_zero(*pass_.tensors().bias)) declare(*pass_.roles().bias, *pass_.tensors().bias);
  }

  Convolver pass_;
};

class Convolution final : public ConvolutionOperation {
 public:
  Convolution(const void* desc, const Request& request) : ConvolutionOperation(desc, request) {
    options_.lend([&](ConvolutionOptions& options) {
      if (fuses()) fuse(Fusion(*this), options);
      pass_.settle(options, attr().scratchpad_mode);
    });
    declare_all_but_dst();
    declare(*pass_.roles().dst, *pass_.tensors().dst);
    declare_operands(*pass_.tensors().dst);
  }

  void execute(Execution& run) const override {
    options_.lend([&](ConvolutionOptions& options) {
      const auto [src, weights, bias, dst] = pass_.roles();
      options.context = run.context();
      options.bias = run.view_if_declared(*bias);
      if (fuses()) fuse(Fusion(run), options);
      pass_.run(Convolver::image(run, *src), pass_.weights(run, *weights), Convolver::image(run, *dst), options);
    });
  }

 private:
  void fuse(const Fusion& fusion, ConvolutionOptions& options) const {
    quantize(fusion, options);
    fusion.append_steps(shape_of(*pass_.tensors().dst), options.epilogue);
  }

  Reusable<ConvolutionOptions> options_;
};

// The images between the two passes stay in about this many bytes of the last-level cache.
constexpr int64_t middle_bytes = int64_t{2} << 20;

constexpr Role depthwise_weights =
    role::of_attribute("the depthwise post-op's weights", DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_WEIGHTS);
constexpr Role depthwise_bias =
    role::of_attribute("the depthwise post-op's bias", DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_BIAS);

int depthwise_index(const dnnl_primitive_attr& attr) {
  const std::vector<PostOp>& steps = attr.post_ops.steps;
  const auto is_depthwise = [](const PostOp& step) { return std::holds_alternative<DepthwiseStep>(step); };
  return static_cast<int>(std::find_if(steps.begin(), steps.end(), is_depthwise) - steps.begin());
}

/// Its dst is src's size over the stride, rounded up, with whatever padding after src that takes.
ConvolutionDesc describe_depthwise(const ConvolutionDesc& first, const DepthwiseStep& step) {
  const Desc& src = first.dst_desc;
  require_support(is_forward(first.prop_kind), "post_ops", "a depthwise step needs a forward pass");
  require_support(src.ndims == 4, "post_ops", "a depthwise step needs 2 spatial axes, but dst is ", shape_of(src));
  require(step.kernel <= INT32_MAX && step.stride <= INT32_MAX, "post_ops", "a depthwise step has a kernel of ",
          step.kernel, " and a stride of ", step.stride, "; each must be under 2^31");
  Dims shape = shape_of(src);
  const int64_t strides[] = {step.stride, step.stride};
  const int64_t before[] = {step.padding, step.padding};
  int64_t after[2];
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t size = src.dims[2 + axis];
    shape[2 + axis] = (size + step.stride - 1) / step.stride;
    after[axis] = (shape[2 + axis] - 1) * step.stride + step.kernel - size - step.padding;
  }
  const int64_t filters[] = {shape[1], 1, 1, step.kernel, step.kernel};
  const Desc weights = describe(5, filters, step.weights_type);
  const Desc bias = step.bias_type == dnnl_data_type_undef ? zero_desc : describe(1, filters, step.bias_type);
  const Desc dst = describe(4, shape.begin(), step.dst_type);
  return describe_convolution(dnnl_convolution, first.prop_kind, dnnl_convolution_direct, {&src, &weights, &bias, &dst},
                              {strides, nullptr, before, after});
}

/// `count` images from `first` on, of a tensor that has the batch or broadcasts along it.
View images_of(const ConstView& view, int64_t first, int64_t count) {
  auto* data = static_cast<char*>(const_cast<void*>(view.data()));
  if (view.rank() < 4 || view.shape()[0] == 1 || view.count() == 0) return {data, view};
  Dims shape = view.shape();
  shape[0] = count;
  return {data + first * view.strides()[0] * size_of(view.type()), Layout(view.type(), shape, view.strides())};
}

Epilogue images_of(Epilogue steps, int64_t first, int64_t count) {
  for (auto& step : steps) {
    if (auto* binary = std::get_if<Binary>(&step)) binary->operand = images_of(binary->operand, first, count);
    if (auto* prelu = std::get_if<Prelu>(&step)) prelu->alpha = images_of(prelu->alpha, first, count);
  }
  return steps;
}

/// A convolution with a depthwise post-op. The descriptor's dst lies between the two, and the primitive's dst follows
/// the second.
class SeparableConvolution final : public ConvolutionOperation {
 public:
  SeparableConvolution(const void* desc, const Request& request)
      : ConvolutionOperation(desc, request),
        index_(depthwise_index(attr())),
        step_(std::get<DepthwiseStep>(attr().post_ops.steps[index_])),
        second_desc_(describe_depthwise(desc_, step_)),
        second_(second_desc_) {
    require_support(!step_.scales.at_runtime(), "post_ops", "a depthwise step takes no run-time scales");
    for (int index = 0; index < index_; ++index) {
      require_support(!std::holds_alternative<SumStep>(attr().post_ops.steps[index]), "post_ops", "step ", index,
                      " is a sum, but there is no dst before the depthwise step");
    }
    ConvolutionOptions options[2];
    fuse(Fusion(*this), options);
    pass_.settle(options[0], attr().scratchpad_mode);
    lay_out_like(second_desc_.dst_desc, desc_.dst_desc);
    second_.settle(options[1], attr().scratchpad_mode);

    declare_all_but_dst();
    declare(depthwise_weights, second_desc_.weights_desc);
    if (!is_zero(second_desc_.bias_desc)) declare(depthwise_bias, second_desc_.bias_desc);
    declare(role::dst, second_desc_.dst_desc);
    declare_operands(second_desc_.dst_desc);
  }

  void execute(Execution& run) const override {
    ConvolutionOptions options[] = {{run.context(), run.view_if_declared(role::bias)},
                                    {run.context(), run.view_if_declared(depthwise_bias)}};
    fuse(Fusion(run), options);
    const Epilogue steps[] = {options[0].epilogue, options[1].epilogue};
    const View src = Convolver::image(run, role::src);
    const View weights[] = {pass_.weights(run, role::weights), second_.weights(run, depthwise_weights)};
    const View dst = Convolver::image(run, role::dst);
    if (dst.count() == 0) return;

    const Type type = type_from(desc_.dst_desc.data_type, "dst");
    const int64_t* sizes = desc_.dst_desc.dims;
    const int64_t row = sizes[3] * sizes[1];
    const int64_t image_bytes = sizes[2] * row * size_of(type);
    const int64_t most = std::clamp<int64_t>(middle_bytes / image_bytes, 1, sizes[0]);
    detail::Scratch scratch;
    void* memory = scratch.take<char>(most * image_bytes);
    for (int64_t first = 0; first < sizes[0]; first += most) {
      const int64_t count = std::min(most, sizes[0] - first);
      const View middle(memory,
                        Layout(type, {count, sizes[1], sizes[2], sizes[3]}, {sizes[2] * row, 1, row, sizes[1]}));
      for (int pass = 0; pass < 2; ++pass) options[pass].epilogue = images_of(steps[pass], first, count);
      pass_.run(images_of(src, first, count), weights[0], middle, options[0]);
      second_.run(middle, weights[1], images_of(dst, first, count), options[1]);
    }
  }

 private:
  void fuse(const Fusion& fusion, ConvolutionOptions (&options)[2]) const {
    quantize(fusion, options[0]);
    fusion.append_steps(attr().output_scales, 0, index_, shape_of(desc_.dst_desc), options[0].epilogue);
    fusion.append_steps(step_.scales, index_ + 1, dnnl_post_ops_len(&attr().post_ops), shape_of(second_desc_.dst_desc),
                        options[1].epilogue);
  }

  int index_;
  const DepthwiseStep& step_;
  ConvolutionDesc second_desc_;
  Convolver second_;
};

}  // namespace

SharedOperation make_convolution(const void* desc, const Request& request) {
  if (request.attr != nullptr && has_step<DepthwiseStep>(*request.attr))
    return std::make_shared<SeparableConvolution>(desc, request);
  return std::make_shared<Convolution>(desc, request);
}

}  // namespace tenon::onednn
