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
  layer.give(trial);
  trial.run(trial.create(&desc, attributes.get()));
}

const Family families[] = {{"convolution", 2000, [](Trial& trial) { convolution(trial, false); }},
                           {"deconvolution", 1000, [](Trial& trial) { convolution(trial, true); }}};

}  // namespace
}  // namespace differential
