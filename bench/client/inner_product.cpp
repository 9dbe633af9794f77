#include <algorithm>
#include <cmath>

#include "describe.hpp"

namespace bench {
namespace {

using Type = memory::data_type;

// Spreads the sums of random bytes over the range of a u8.
float scale_of(int64_t output, int64_t inputs) {
  return static_cast<float>(1 + output % 4) / (400 * std::sqrt(static_cast<float>(inputs)));
}

dnnl::primitive_attr fused(const Words& words, [[maybe_unused]] int64_t inputs, [[maybe_unused]] int64_t outputs) {
  dnnl::primitive_attr attr;
  dnnl::post_ops steps;
#if DNNL_VERSION_MAJOR == 2
  if (has_option(words, "gelu")) steps.append_eltwise(1, dnnl::algorithm::eltwise_gelu_erf, 0, 0);
  if (has_option(words, "requantize")) {
    std::vector<float> scales(outputs);
    for (int64_t output = 0; output < outputs; ++output) scales[output] = scale_of(output, inputs);
    attr.set_output_scales(1 << 1, scales);
  }
#else
  if (has_option(words, "gelu")) steps.append_eltwise(dnnl::algorithm::eltwise_gelu_erf, 0, 0);
  if (has_option(words, "requantize")) throw dnnl::error(dnnl_unimplemented, "oneDNN 3 has no output scales");
#endif
  attr.set_post_ops(steps);
  return attr;
}

double after_fusion(const Words& words, double x, float scale) {
  if (has_option(words, "requantize")) return std::clamp(x * scale, 0.0, 255.0);
  return has_option(words, "gelu") ? x * (1 + std::erf(x / std::sqrt(2))) / 2 : x;
}

Operation create(const Words& words, Type type, int64_t batch, int64_t inputs, int64_t outputs) {
  const Type result = has_option(words, "requantize") ? Type::u8 : is_int8(type) ? Type::f32 : type;
  const auto weights_tag = words.at(3) == "any" ? memory::format_tag::any : memory::format_tag::ab;
  const memory::desc src({batch, inputs}, type, memory::format_tag::ab);
  const memory::desc weights({outputs, inputs}, is_int8(type) ? Type::s8 : type, weights_tag);
  const auto bias =
      has_option(words, "nobias") ? memory::desc() : memory::desc({outputs}, Type::f32, memory::format_tag::a);
  const memory::desc dst({batch, outputs}, result, memory::format_tag::ab);

  const auto forward = forward_pd<dnnl::inner_product_forward>(fused(words, inputs, outputs), src, weights, bias, dst);
  if (words[1] == "fwd") return instantiate<dnnl::inner_product_forward>(forward);
  if (words[1] == "bwd_d") return backward<dnnl::inner_product_backward_data>(forward, src, weights, dst);
  return backward<dnnl::inner_product_backward_weights>(forward, src, weights, bias, dst);
}

}  // namespace

// ip DIRECTION TYPE WEIGHTS MBxICxOC [nobias] [gelu | requantize]
Workload inner_product(const Words& words) {
  const memory::dims sizes = parse_dims(words.at(4));
  const Type type = parse_type(words[2]);
  const int64_t batch = sizes.at(0);
  const int64_t inputs = sizes.at(1);
  const int64_t outputs = sizes.at(2);
  const bool has_bias = !has_option(words, "nobias");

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
        return after_fusion(words,
                            (has_bias ? in.at(DNNL_ARG_BIAS)[column] : 0) +
                                dot(inputs, DNNL_ARG_SRC, row * inputs, 1, DNNL_ARG_WEIGHTS, column * inputs, 1),
                            scale_of(column, inputs));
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
                    static_cast<double>(batch * inputs * outputs),
                    type};
  if (words[1] == "bwd_d") {
    workload.inputs = {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS};
    workload.outputs = {DNNL_ARG_DIFF_SRC};
  } else if (words[1] != "fwd") {
    workload.inputs = {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST};
    workload.outputs = {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS};
  }
  if (!has_bias) {
    std::erase(workload.inputs, DNNL_ARG_BIAS);
    std::erase(workload.outputs, DNNL_ARG_DIFF_BIAS);
  }
  return workload;
}

}  // namespace bench
