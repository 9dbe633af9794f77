#include "dnnl/algorithms.hpp"

#include <algorithm>
#include <string_view>

namespace tenon::onednn {
namespace {

constexpr std::pair<dnnl_alg_kind_t, Activation::Kind> activations[] = {
    {dnnl_eltwise_relu, Activation::relu},
    {dnnl_eltwise_elu, Activation::elu},
    {dnnl_eltwise_gelu_erf, Activation::gelu},
    {dnnl_eltwise_gelu_tanh, Activation::gelu_tanh},
    {dnnl_eltwise_swish, Activation::swish},
    {dnnl_eltwise_hardswish, Activation::hardswish},
    {dnnl_eltwise_mish, Activation::mish},
    {dnnl_eltwise_logistic, Activation::sigmoid},
    {dnnl_eltwise_logsigmoid, Activation::log_sigmoid},
    {dnnl_eltwise_soft_relu, Activation::softplus},
    {dnnl_eltwise_tanh, Activation::tanh},
    {dnnl_eltwise_exp, Activation::exp},
    {dnnl_eltwise_log, Activation::log},
    {dnnl_eltwise_sqrt, Activation::sqrt},
    {dnnl_eltwise_square, Activation::square},
    {dnnl_eltwise_abs, Activation::abs},
    {dnnl_eltwise_round, Activation::round},
    {dnnl_eltwise_linear, Activation::linear},
    {dnnl_eltwise_clip, Activation::clip},
    {dnnl_eltwise_pow, Activation::pow},
    // These differ from one above only in their gradient.
    {dnnl_eltwise_clip_v2, Activation::clip},
    {dnnl_eltwise_clip_v2_use_dst_for_bwd, Activation::clip},
    {dnnl_eltwise_relu_use_dst_for_bwd, Activation::relu},
    {dnnl_eltwise_elu_use_dst_for_bwd, Activation::elu},
    {dnnl_eltwise_logistic_use_dst_for_bwd, Activation::sigmoid},
    {dnnl_eltwise_tanh_use_dst_for_bwd, Activation::tanh},
    {dnnl_eltwise_exp_use_dst_for_bwd, Activation::exp},
    {dnnl_eltwise_sqrt_use_dst_for_bwd, Activation::sqrt},
};

constexpr std::pair<dnnl_alg_kind_t, Binary::Kind> binaries[] = {
    {dnnl_binary_add, Binary::add},       {dnnl_binary_sub, Binary::subtract}, {dnnl_binary_mul, Binary::multiply},
    {dnnl_binary_div, Binary::divide},    {dnnl_binary_min, Binary::minimum},  {dnnl_binary_max, Binary::maximum},
    {dnnl_binary_eq, Binary::equal},      {dnnl_binary_ne, Binary::not_equal}, {dnnl_binary_lt, Binary::less},
    {dnnl_binary_le, Binary::less_equal}, {dnnl_binary_gt, Binary::greater},   {dnnl_binary_ge, Binary::greater_equal},
};

template <class Table>
auto kind_of(dnnl_alg_kind_t algorithm, const Table& table, const char* family) {
  const auto* row = std::find_if(std::begin(table), std::end(table), [&](auto one) { return one.first == algorithm; });
  require(row != std::end(table), "algorithm", Named{dnnl_alg_kind2str, algorithm}, " is no ", family, " algorithm");
  return row->second;
}

void check_parameters(dnnl_alg_kind_t algorithm, float alpha, float beta) {
  const char* name = dnnl_alg_kind2str(algorithm);
  switch (algorithm) {
    case dnnl_eltwise_clip:
    case dnnl_eltwise_clip_v2:
    case dnnl_eltwise_clip_v2_use_dst_for_bwd:
      return require(alpha <= beta, name, "its lower bound ", alpha, " is above its upper bound ", beta);
    case dnnl_eltwise_bounded_relu:
    case dnnl_eltwise_relu_use_dst_for_bwd:
    case dnnl_eltwise_elu_use_dst_for_bwd:
      return require(alpha >= 0, name, "alpha is ", alpha, " but must not be negative");
    default:
      return;
  }
}

}  // namespace

Activation activation_of(dnnl_alg_kind_t algorithm, float alpha, float beta) {
  check_parameters(algorithm, alpha, beta);
  if (algorithm == dnnl_eltwise_bounded_relu) return {Activation::clip, 0, alpha};
  return {kind_of(algorithm, activations, "eltwise"), alpha, beta};
}

bool uses_dst(dnnl_alg_kind_t algorithm) {
  return std::string_view(dnnl_alg_kind2str(algorithm)).ends_with("use_dst_for_bwd");
}

Binary::Kind binary_of(dnnl_alg_kind_t algorithm) { return kind_of(algorithm, binaries, "binary"); }

}  // namespace tenon::onednn
