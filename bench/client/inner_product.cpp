#include "describe.hpp"

namespace bench {
namespace {

using Type = memory::data_type;

Operation create(const Words& words, Type type, int64_t batch, int64_t inputs, int64_t outputs) {
  const bool quantised = type == Type::u8 || type == Type::s8;
  const auto weights_tag = words.at(3) == "any" ? memory::format_tag::any : memory::format_tag::ab;
  const memory::desc src({batch, inputs}, type, memory::format_tag::ab);
  const memory::desc weights({outputs, inputs}, quantised ? Type::s8 : type, weights_tag);
  const memory::desc bias({outputs}, Type::f32, memory::format_tag::a);
  const memory::desc dst({batch, outputs}, quantised ? Type::f32 : type, memory::format_tag::ab);

  const auto forward = forward_pd<dnnl::inner_product_forward>(src, weights, bias, dst);
  if (words[1] == "fwd") return instantiate<dnnl::inner_product_forward>(forward);
  if (words[1] == "bwd_d") return backward<dnnl::inner_product_backward_data>(forward, src, weights, dst);
  return backward<dnnl::inner_product_backward_weights>(forward, src, weights, bias, dst);
}

}  // namespace

// ip DIRECTION TYPE WEIGHTS MBxICxOC
Workload inner_product(const Words& words) {
  const memory::dims sizes = parse_dims(words.at(4));
  const Type type = parse_type(words[2]);
  const int64_t batch = sizes.at(0);
  const int64_t inputs = sizes.at(1);
  const int64_t outputs = sizes.at(2);

  const auto expected = [=](const Values& in, int argument, int64_t position) {
    const auto dot = [&](int64_t count, int a, int64_t a_start, int64_t a_step, int b, int64_t b_start,
                         int64_t b_step) {
      const float* left = &in.at(a)[a_start];
      const float* right = &in.at(b)[b_start];
      double sum = 0;
      for (int64_t i = 0; i < count; ++i) sum += double{left[i * a_step]} * right[i * b_step];
      return sum;
    };
    const int64_t width = argument == DNNL_ARG_DST ? outputs : inputs;
    const int64_t row = position / width;
    const int64_t column = position % width;
    switch (argument) {
      case DNNL_ARG_DST:
        return in.at(DNNL_ARG_BIAS)[column] +
               dot(inputs, DNNL_ARG_SRC, row * inputs, 1, DNNL_ARG_WEIGHTS, column * inputs, 1);
      case DNNL_ARG_DIFF_SRC:
        return dot(outputs, DNNL_ARG_DIFF_DST, row * outputs, 1, DNNL_ARG_WEIGHTS, column, inputs);
      case DNNL_ARG_DIFF_WEIGHTS:
        return dot(batch, DNNL_ARG_DIFF_DST, row, outputs, DNNL_ARG_SRC, column, inputs);
      default:
        double sum = 0;
        for (int64_t n = 0; n < batch; ++n) sum += in.at(DNNL_ARG_DIFF_DST)[n * outputs + position];
        return sum;
    }
  };
  Workload workload{[=](int64_t extra) { return create(words, type, batch + extra, inputs, outputs); },
                    {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS},
                    {DNNL_ARG_DST},
                    expected,
                    static_cast<double>(batch * inputs * outputs)};
  if (words[1] == "bwd_d") {
    workload.inputs = {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS};
    workload.outputs = {DNNL_ARG_DIFF_SRC};
  } else if (words[1] != "fwd") {
    workload.inputs = {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST};
    workload.outputs = {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS};
  }
  return workload;
}

}  // namespace bench
