#include "layer.hpp"

namespace differential {

dnnl_prop_kind_t draw_pass(Trial& trial) {
  if (!trial.one_in(3)) return trial.forward();
  const dnnl_prop_kind_t kind = trial.one_of({dnnl_backward_data, dnnl_backward_weights});
  trial.say("direction", DNNL(prop_kind2str)(kind));
  return kind;
}

Layer::Layer(Trial& trial, dnnl_prop_kind_t kind, const Shapes& shapes) : direction(kind), bias() {
  const bool quantized = trial.one_in(is_forward(kind) ? 2 : kind == dnnl_backward_data ? 4 : 20);
  const bool into_src = kind == dnnl_backward_data;
  const Type type = quantized ? trial.one_of({dnnl_u8, dnnl_s8}) : trial.float_type();
  const auto draw_type = [&](Type usual) {
    if (!trial.one_in(50)) return usual;
    trial.allow(known::type_mix);
    return trial.type();
  };
  const auto draw_result_type = [&] {
    return draw_type(quantized ? trial.one_of({dnnl_f32, dnnl_s32, dnnl_s8, dnnl_u8}) : trial.one_of({type, dnnl_f32}));
  };
  trial.allow(known::type_mix, type == dnnl_f16 || (quantized && !is_forward(kind)));
  const int any_in = trial.one_of({1, 3, 20});
  src = trial.tensor("src", shapes.src, into_src ? draw_result_type() : type, any_in);
  weights = trial.tensor("weights", shapes.weights, draw_type(quantized ? dnnl_s8 : type), std::min(any_in, 2));
  if (trial.one_in(2) && kind != dnnl_backward_data) {
    const Type bias_type = draw_result_type();
    bias = trial.one_in(3) ? trial.tensor("bias", shapes.bias, bias_type, 3)
                           : trial.row_major("bias", shapes.bias, bias_type);
  }
  dst = trial.tensor("dst", shapes.dst, is_forward(kind) ? draw_result_type() : draw_type(type), any_in);
}

void Layer::give(Trial& trial) const {
  constexpr Values even = {-4, 4, 2};  // Without VNNI, oneDNN halves the weights of a signed source.
  direction == dnnl_backward_data ? trial.output(DNNL_ARG_DIFF_SRC, src) : trial.input(DNNL_ARG_SRC, src);
  if (direction == dnnl_backward_weights) {
    trial.output(DNNL_ARG_DIFF_WEIGHTS, weights);
    trial.output(DNNL_ARG_DIFF_BIAS, bias);
  } else {
    trial.input(DNNL_ARG_WEIGHTS, weights, even);
    trial.input(DNNL_ARG_BIAS, bias);
  }
  is_forward(direction) ? trial.output(DNNL_ARG_DST, dst) : trial.input(DNNL_ARG_DIFF_DST, dst);
}

}  // namespace differential
