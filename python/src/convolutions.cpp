#include "module.hpp"
#include "tenon/convolution.hpp"

namespace tenon::python {
namespace {

ConvolutionGeometry geometry_from(const Call& call, const Layout& image, Object stride, Object dilation, Object padding,
                                  Object padding_after, std::int64_t groups) {
  const auto per_axis = [&](Object value, const char* name) {
    return dims_from(value, call.argument(name), image.rank() - 2);
  };
  return {per_axis(stride, "stride"), per_axis(dilation, "dilation"), per_axis(padding, "padding"),
          per_axis(padding_after, "padding_after"), groups};
}

ConvolutionAlgorithm algorithm_from(const Call& call, Object algorithm) {
  static constexpr std::string_view names[] = {"fastest", "direct", "winograd"};
  return enum_from<ConvolutionAlgorithm>(algorithm, call.argument("algorithm"), names);
}

void forward(Call& call, bool transposed, Object src_object, Object weights_object, Object bias, Object shape_object,
             Object stride, Object dilation, Object padding, Object padding_after, std::int64_t groups,
             Object algorithm, Object src_quantization, Object weights_quantization, Object dst_quantization,
             Object epilogue, Object dtype) {
  const ConstView src = call.input(src_object, "src"), weights = call.input(weights_object, "weights");
  const auto geometry = geometry_from(call, src, stride, dilation, padding, padding_after, groups);
  const auto shape_of = transposed ? transposed_convolution_shape : convolution_shape;
  const Dims shape = shape_object.is_none() ? shape_of(src.shape(), weights.shape(), geometry)
                                            : dims_from(shape_object, call.argument("shape"), 1);
  const View dst = call.result(layout_like(src, call.type(dtype, computed_type(src, weights)), shape));
  call.run(transposed ? transposed_convolution : convolution, src, weights, geometry, dst,
           {call.context(), call.optional_input(bias, "bias"), call.quantization(src_quantization, "src_quantization"),
            call.quantization(weights_quantization, "weights_quantization"),
            call.quantization(dst_quantization, "dst_quantization"), call.epilogue(epilogue),
            algorithm_from(call, algorithm)});
}

/// `Options` are the parameters of `forward` from `stride` on.
template <class... Options>
void define_forward(nb::module_& module, void (*)(Call&, bool, Object, Object, Object, Object, Options...)) {
  const auto define_with_options = [&](const char* name, auto body, const char* doc, const auto&... more) {
    define(module, name, body, doc, "src"_a, "weights"_a, optional("bias"), keywords, more..., "stride"_a = 1,
           "dilation"_a = 1, "padding"_a = 0, optional("padding_after"), "groups"_a = 1, "algorithm"_a = "fastest",
           optional("src_quantization"), optional("weights_quantization"), optional("dst_quantization"), steps(),
           optional("dtype"));
  };
  define_with_options(
      "convolution",
      +[](Call& call, Object src, Object weights, Object bias, Options... options) {
        forward(call, false, src, weights, bias, Py_None, options...);
      },
      "dst[n, o, p] = epilogue(bias[o] + sum over i and k of src[n, i, q] * weights[o, i, k]),\n"
      "where q = p * stride + k * dilation - padding\n\n"
      "`src` is [batch, inputs, spatial...] and `weights` is [outputs, inputs / groups, taps...]. `padding_after`\n"
      "defaults to `padding`. `algorithm` is 'fastest', 'direct' or 'winograd', which rounds more coarsely.");
  define_with_options(
      "transposed_convolution",
      +[](Call& call, Object src, Object weights, Object bias, Object shape, Options... options) {
        forward(call, true, src, weights, bias, shape, options...);
      },
      "dst[n, o, q] = epilogue(bias[o] + sum over i, p and k of src[n, i, p] * weights[i, o, k]),\n"
      "where q = p * stride + k * dilation - padding\n\n"
      "`weights` is [inputs, outputs / groups, taps...]. The result has the least shape that fits, unless `shape`\n"
      "makes a spatial axis up to stride - 1 longer. The other options are those of `convolution`.",
      optional("shape"));
}

template <auto native>
void backward_data(Call& call, Object diff_dst_object, Object weights_object, Object shape, Object stride,
                   Object dilation, Object padding, Object padding_after, std::int64_t groups, Object algorithm) {
  const ConstView diff_dst = call.input(diff_dst_object, "diff_dst"), weights = call.input(weights_object, "weights");
  const View diff_src =
      call.result(layout_like(diff_dst, computed_type(diff_dst, weights), dims_from(shape, call.argument("shape"), 1)));
  call.run(native, diff_dst, weights, geometry_from(call, diff_dst, stride, dilation, padding, padding_after, groups),
           diff_src, {call.context(), algorithm_from(call, algorithm)});
}

template <auto native>
void backward_weights(Call& call, Object src_object, Object diff_dst_object, Object shape, Object stride,
                      Object dilation, Object padding, Object padding_after, std::int64_t groups, Object algorithm,
                      bool accumulate) {
  const ConstView src = call.input(src_object, "src"), diff_dst = call.input(diff_dst_object, "diff_dst");
  const Type type = computed_type(src, diff_dst);
  call.expect_results(2);
  const View diff_weights = call.result(layout_like(src, type, dims_from(shape, call.argument("shape"), 1)));
  const auto diff_bias = call.optional_result({type, {diff_dst.shape()[1]}});
  call.run(native, src, diff_dst, geometry_from(call, src, stride, dilation, padding, padding_after, groups),
           diff_weights,
           {call.context(), diff_bias, call.reads_results(accumulate, "accumulate"), algorithm_from(call, algorithm)});
}

}  // namespace

void define_convolutions(nb::module_& module) {
  define_forward(module, forward);

  const auto define_gradient = [&](const char* name, auto body, const char* doc, const char* first, const char* second,
                                   const auto&... more) {
    define(module, name, body, doc, nb::arg(first), nb::arg(second), "shape"_a, keywords, "stride"_a = 1,
           "dilation"_a = 1, "padding"_a = 0, optional("padding_after"), "groups"_a = 1, "algorithm"_a = "fastest",
           more...);
  };
  const char* data = "The gradient of `src`, which had `shape`. The options are those of the forward call.";
  define_gradient("convolution_backward_data", backward_data<convolution_backward_data>, data, "diff_dst", "weights");
  define_gradient("transposed_convolution_backward_data", backward_data<transposed_convolution_backward_data>, data,
                  "diff_dst", "weights");
  const char* weights =
      "Gives (diff_weights, diff_bias) for weights of `shape`. False in `out` can leave out the second.\n\n"
      "The options are those of the forward call.";
  define_gradient("convolution_backward_weights", backward_weights<convolution_backward_weights>, weights, "src",
                  "diff_dst", "accumulate"_a = false);
  define_gradient("transposed_convolution_backward_weights", backward_weights<transposed_convolution_backward_weights>,
                  weights, "src", "diff_dst", "accumulate"_a = false);
}

}  // namespace tenon::python
