#include "layer.hpp"
#include "window.hpp"

namespace differential {
namespace {

Layer::Shapes draw_shapes(Trial& trial, const Window& window) {
  const int batch = trial.one_in(80) ? 0 : trial.integer(1, 2);
  const bool depthwise = trial.one_in(5);
  const int groups = depthwise ? trial.size(24) : trial.one_of({1, 1, 1, 2, 3});
  const int inputs = depthwise ? 1 : trial.size(24 / groups);
  const int outputs = depthwise ? trial.one_of({1, 1, 1, 2}) : trial.size(32 / groups);
  const Dims filters = groups > 1 || trial.one_in(8) ? Dims{groups, outputs, inputs} : Dims{outputs, inputs};
  return {window.after({batch, groups * inputs}, window.inputs),
          window.after(filters, window.kernel),
          {groups * outputs},
          window.after({batch, groups * outputs}, window.outputs)};
}

dnnl_convolution_desc_t describe(const Layer& layer, const Window& window, dnnl_alg_kind_t algorithm, bool transposed) {
  dnnl_convolution_desc_t desc;
  const auto call = [&](auto direct, auto inverse, auto... tensors) {
    check((transposed ? inverse : direct)(&desc, tensors..., window.strides.data(), window.gaps.data(),
                                          window.padding_before.data(), window.padding_after.data()),
          "convolution_desc_init");
  };
  if (layer.direction == dnnl_backward_data) {
    call(DNNL(dilated_convolution_backward_data_desc_init), DNNL(dilated_deconvolution_backward_data_desc_init),
         algorithm, &layer.src, &layer.weights, &layer.dst);
  } else if (layer.direction == dnnl_backward_weights) {
    call(DNNL(dilated_convolution_backward_weights_desc_init), DNNL(dilated_deconvolution_backward_weights_desc_init),
         algorithm, &layer.src, &layer.weights, &layer.bias, &layer.dst);
  } else {
    call(DNNL(dilated_convolution_forward_desc_init), DNNL(dilated_deconvolution_forward_desc_init), layer.direction,
         algorithm, &layer.src, &layer.weights, &layer.bias, &layer.dst);
  }
  return desc;
}

void convolution(Trial& trial, bool transposed) {
  const dnnl_prop_kind_t direction = draw_pass(trial);
  const dnnl_alg_kind_t algorithm = trial.algorithm(transposed        ? dnnl_deconvolution_direct
                                                    : trial.one_in(8) ? dnnl_convolution_auto
                                                                      : dnnl_convolution_direct);
  if (algorithm == dnnl_convolution_auto) trial.rounds(1e-3);
  const int rank = trial.one_of({1, 2, 2, 2, 3});
  const Window window(trial, rank, trial.one_in(4), transposed);
  const Layer layer(trial, direction, draw_shapes(trial, window));
  const dnnl_convolution_desc_t desc = describe(layer, window, algorithm, transposed);
  const bool into_src = direction == dnnl_backward_data;
  const Attributes attributes(trial, into_src ? layer.dst : layer.src, into_src ? layer.src : layer.dst, layer.takes());
  trial.allow(known::channel_zero_points, transposed && attributes.zero_point_masks[0] > 0);
  layer.give(trial);
  trial.run(trial.create(&desc, attributes.get()));
}

/// A pointwise convolution with a depthwise post-op.
void separable(Trial& trial) {
  const bool quantized = trial.one_in(2);
  const Type weights_type = quantized ? dnnl_s8 : dnnl_f32;
  const Type type = quantized ? dnnl_u8 : dnnl_f32;
  const Dims image = {trial.integer(1, 2), trial.size(24), trial.integer(3, 9), trial.integer(3, 9)};
  const dnnl_dim_t channels = trial.size(32);
  const Desc src = trial.tensor("src", image, type, 1);
  const Desc weights = trial.tensor("weights", {channels, image[1], 1, 1}, weights_type, 1);
  const Desc middle = trial.tensor("middle", {image[0], channels, image[2], image[3]}, type, 1);
  const dnnl_dim_t ones[DNNL_MAX_NDIMS] = {1, 1, 1};
  const dnnl_dim_t zeros[DNNL_MAX_NDIMS] = {};
  dnnl_convolution_desc_t desc;
  CALL(convolution_forward_desc_init, &desc, dnnl_forward_inference, dnnl_convolution_direct, &src, &weights, nullptr,
       &middle, ones, zeros, zeros);

  Attributes attributes(trial);
  const auto maybe_relu = [&] {
    if (trial.say("relu", trial.one_in(2)))
      CALL(post_ops_append_eltwise, attributes.post_ops(), 1, dnnl_eltwise_relu, 0, 0);
  };
  const int stride = trial.say("stride", trial.integer(1, 2));
  const float scale = quantized ? 0.125F : 1;
  maybe_relu();
  CALL(post_ops_append_dw, attributes.post_ops(), weights_type, dnnl_f32, type, 3, stride, 1, 1, 0, &scale);
  maybe_relu();
  attributes.update();
  const Pd pd = trial.create(&desc, attributes.get());

  const auto any = [](const Dims& shape, Type element) { return tagged(shape, element, dnnl_format_tag_any); };
  trial.input(DNNL_ARG_SRC, src);
  trial.input(DNNL_ARG_WEIGHTS, weights);
  trial.input(DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_WEIGHTS, any({channels, 1, 1, 3, 3}, weights_type));
  trial.input(DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_BIAS, any({channels}, dnnl_f32));
  trial.output(
      DNNL_ARG_DST,
      any({middle.dims[0], channels, (middle.dims[2] - 1) / stride + 1, (middle.dims[3] - 1) / stride + 1}, type));
  trial.run(pd);
}

const Family families[] = {{"convolution", 2000, [](Trial& trial) { convolution(trial, false); }},
                           {"deconvolution", 1000, [](Trial& trial) { convolution(trial, true); }},
                           {"separable", 200, separable}};

}  // namespace
}  // namespace differential
