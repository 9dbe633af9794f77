#include <cmath>
#include <map>
#include <numbers>

#include "describe.hpp"

namespace bench {
namespace {

using dnnl::algorithm;

struct Function {
  algorithm formula;
  double (*value)(double x);
  float alpha = 0;
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

const Function& function_named(const std::string& name) {
  static const std::map<std::string, Function> functions = {
      {"relu", {algorithm::eltwise_relu, [](double x) { return std::max(x, 0.0); }}},
      {"gelu", {algorithm::eltwise_gelu_erf, [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }}},
      {"gelu_tanh",
       {algorithm::eltwise_gelu_tanh, [](double x) { return x * sigmoid(x * (1.5957691 + 0.0713548 * x * x)); }}},
      {"sigmoid", {algorithm::eltwise_logistic, sigmoid}},
      {"swish", {algorithm::eltwise_swish, [](double x) { return x * sigmoid(x); }, 1}},
      {"tanh", {algorithm::eltwise_tanh, [](double x) { return std::tanh(x); }}},
  };
  return functions.at(name);
}

/// Describes the data of a case, with `extra` added to its batch.
auto describer(const Words& words) {
  return [dims = parse_dims(words.at(4)), type = parse_type(words[2]), layout = words[3]](int64_t extra) {
    memory::dims grown = dims;
    grown[0] += extra;
    return memory::desc(grown, type, plain_tag(dims.size(), layout));
  };
}

Operation create_eltwise(bool is_forward, const Function& function, const memory::desc& data) {
#if DNNL_VERSION_MAJOR == 2
  const auto forward = forward_pd<dnnl::eltwise_forward>({}, function.formula, data, function.alpha, 0.0F);
  if (!is_forward) return backward<dnnl::eltwise_backward>(forward, function.formula, data, data, function.alpha, 0.0F);
#else
  const auto forward = forward_pd<dnnl::eltwise_forward>({}, function.formula, data, data, function.alpha, 0.0F);
  if (!is_forward)
    return backward<dnnl::eltwise_backward>(forward, function.formula, data, data, data, function.alpha, 0.0F);
#endif
  return instantiate<dnnl::eltwise_forward>(forward);
}

}  // namespace

// FUNCTION DIRECTION TYPE LAYOUT DIMS
Workload eltwise(const Words& words) {
  const Function function = function_named(words.at(0));
  const bool is_forward = words.at(1) == "fwd";
  const auto create = [=, data = describer(words)](int64_t extra) {
    return create_eltwise(is_forward, function, data(extra));
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) {
    constexpr double step = 1e-7;  // To the left, which is the side that a kink takes.
    const double x = in.at(DNNL_ARG_SRC)[position];
    if (is_forward) return function.value(x);
    return in.at(DNNL_ARG_DIFF_DST)[position] * (function.value(x) - function.value(x - step)) / step;
  };
  if (is_forward) return {create, {DNNL_ARG_SRC}, {DNNL_ARG_DST}, expected};
  return {create, {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST}, {DNNL_ARG_DIFF_SRC}, expected};
}

// add|mul fwd TYPE LAYOUT DIMS OPERAND_DIMS
Workload binary(const Words& words) {
  const memory::dims dims = parse_dims(words.at(4));
  const memory::dims operand_dims = parse_dims(words.at(5));
  const bool adds = words[0] == "add";
  const auto create = [=, data = describer(words)](int64_t extra) {
    const algorithm formula = adds ? algorithm::binary_add : algorithm::binary_mul;
    const memory::desc a = data(extra);
    const memory::desc b = describer({"", "", words[2], words[3], words[5]})(operand_dims[0] == dims[0] ? extra : 0);
#if DNNL_VERSION_MAJOR == 2
    return instantiate<dnnl::binary>({{formula, a, b, a}, engine()});
#else
    return instantiate<dnnl::binary>({engine(), formula, a, b, a});
#endif
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) {
    const double a = in.at(DNNL_ARG_SRC_0)[position];
    const double b = in.at(DNNL_ARG_SRC_1)[broadcast_position(position, dims, operand_dims)];
    return adds ? a + b : a * b;
  };
  return {create, {DNNL_ARG_SRC_0, DNNL_ARG_SRC_1}, {DNNL_ARG_DST}, expected};
}

// sum fwd TYPE LAYOUT DIMS COUNT
Workload sum(const Words& words) {
  std::vector<int> inputs;
  inputs.reserve(std::stoi(words.at(5)));
  for (int i = 0; i < std::stoi(words.at(5)); ++i) inputs.push_back(DNNL_ARG_MULTIPLE_SRC + i);
  const auto create = [count = inputs.size(), data = describer(words)](int64_t extra) {
    const std::vector<float> scales(count, 0.5F);
    const std::vector<memory::desc> sources(count, data(extra));
#if DNNL_VERSION_MAJOR == 2
    return instantiate<dnnl::sum>({sources[0], scales, sources, engine()});
#else
    return instantiate<dnnl::sum>({engine(), sources[0], scales, sources});
#endif
  };
  const auto expected = [=](const Values& in, int /*argument*/, int64_t position) {
    double total = 0;
    for (const int input : inputs) total += 0.5 * in.at(input)[position];
    return total;
  };
  return {create, inputs, {DNNL_ARG_DST}, expected};
}

}  // namespace bench
