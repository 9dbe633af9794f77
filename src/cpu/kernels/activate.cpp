#include "cpu/kernels/activate.hpp"

#include "cpu/simd/block.hpp"
#include "cpu/simd/derivative.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

[[gnu::noinline]] F32 threshold_pow(F32 x, float threshold, float power) {
  return select(x <= threshold, F32{}, pow(x, power));
}

/// result = formula(x), or formula(x, dy)
template <class Function>
TENON_INLINE void for_each(Run run, Function formula) {
  for (int64_t i = 0; i < run.count; i += lanes) {
    prefetch_run<lanes>(run.x + i, run.ahead_bytes);
    prefetch_run<lanes>(run.result + i, run.ahead_bytes);
    if constexpr (std::is_invocable_v<Function, F32>) {
      store(run.result + i, formula(load(run.x + i)));
    } else {
      prefetch_run<lanes>(run.dy + i, run.ahead_bytes);
      store(run.result + i, formula(load(run.x + i), load(run.dy + i)));
    }
  }
}

void forward(const Formula& step, const Run& run) {
  const float alpha = step.alpha;
  const float beta = step.beta;
  switch (step.formula) {
    // clang-format off
    case Activation::elu: return for_each(run, [=](F32 x) { return elu(x, alpha); });
    case Activation::gelu: return for_each(run, [](F32 x) { return gelu(x); });
    case Activation::gelu_tanh: return for_each(run, [](F32 x) { return gelu_tanh(x); });
    case Activation::swish: return for_each(run, [=](F32 x) { return swish(x, alpha); });
    case Activation::hardswish: return for_each(run, [](F32 x) { return hardswish(x); });
    case Activation::mish: return for_each(run, [](F32 x) { return mish(x); });
    case Activation::sigmoid: return for_each(run, [](F32 x) { return sigmoid(x); });
    case Activation::log_sigmoid: return for_each(run, [](F32 x) { return -softplus(-x); });
    case Activation::softplus: return for_each(run, [](F32 x) { return softplus(x); });
    case Activation::tanh: return for_each(run, [](F32 x) { return tanh(x); });
    case Activation::exp: return for_each(run, [](F32 x) { return exp(x); });
    case Activation::log: return for_each(run, [](F32 x) { return log(x); });
    case Activation::sqrt: return for_each(run, [](F32 x) { return sqrt(x); });
    case Activation::square: return for_each(run, [](F32 x) { return x * x; });
    case Activation::abs: return for_each(run, [](F32 x) { return abs(x); });
    case Activation::round: return for_each(run, [](F32 x) { return round(x); });
    case Activation::pow: return for_each(run, [=](F32 x) { return alpha * pow(x, beta); });
    case Activation::erf: return for_each(run, [](F32 x) { return erf(x); });
    case Activation::threshold_pow: return for_each(run, [=](F32 x) { return threshold_pow(x, alpha, beta); });
    default: __builtin_unreachable();
      // clang-format on
  }
}

void gradient(const Formula& step, const Run& run) {
  const float alpha = step.alpha;
  const float beta = step.beta;
  const auto times = [&](auto slope) { for_each(run, [=](F32 x, F32 dy) { return dy * slope(x); }); };
  switch (step.formula) {
    // clang-format off
    case Activation::elu: return times([=](F32 x) { return select(x > 0, splat(1.0F), alpha * exp(x)); });
    case Activation::gelu: return times([](F32 x) { return gelu_slope(x); });
    case Activation::gelu_tanh: return times([](F32 x) { return gelu_tanh_slope(x); });
    case Activation::swish: return times([=](F32 x) { return gated_slope(alpha * x, alpha * x); });
    case Activation::hardswish: return times([](F32 x) { return hardswish_slope(x); });
    case Activation::mish: return times([](F32 x) { return mish_slope(x); });
    case Activation::sigmoid: return times([](F32 x) { return sigmoid_gate(x).slope; });
    case Activation::log_sigmoid: return times([](F32 x) { return sigmoid(-x); });
    case Activation::softplus: return times([](F32 x) { return sigmoid(x); });
    case Activation::tanh: return times([](F32 x) { return 4.0F * sigmoid_gate(x + x).slope; });
    case Activation::exp: return times([](F32 x) { return exp(x); });
    case Activation::log: return for_each(run, [](F32 x, F32 dy) { return dy / x; });
    case Activation::sqrt: return for_each(run, [](F32 x, F32 dy) { return dy / (2.0F * sqrt(x)); });
    case Activation::square: return times([](F32 x) { return x + x; });
    case Activation::abs: return for_each(run, [](F32 x, F32 dy) { return abs_gradient(x, dy); });
    case Activation::round: return for_each(run, [](F32 /*x*/) { return F32{}; });
    case Activation::linear: return times([=](F32 /*x*/) { return alpha; });
    case Activation::clip: return for_each(run, [=](F32 x, F32 dy) { return clip_gradient(x, dy, alpha, beta); });
    case Activation::pow: return times([=](F32 x) { return beta == 0 ? F32{} : alpha * beta * pow(x, beta - 1); });
    case Activation::erf: return times([](F32 x) { return erf_slope(x); });
    case Activation::threshold_pow: return times([=](F32 x) { return beta == 0 ? F32{} : beta * threshold_pow(x, alpha, beta - 1); });
    default: __builtin_unreachable();
      // clang-format on
  }
}

void gradient_from_output(const Formula& step, const Run& run) {
  const float alpha = step.alpha;
  const auto times = [&](auto slope) { for_each(run, [=](F32 y, F32 dy) { return dy * slope(y); }); };
  switch (step.formula) {
    // clang-format off
    case Activation::elu: return times([=](F32 y) { return select(y > 0, splat(1.0F), y + alpha); });
    case Activation::sigmoid: return times([](F32 y) { return y * (1.0F - y); });
    case Activation::tanh: return times([](F32 y) { return (1.0F - y) * (1.0F + y); });
    case Activation::exp: return times([](F32 y) { return y; });
    case Activation::sqrt: return for_each(run, [](F32 y, F32 dy) { return dy / (y + y); });
    case Activation::clip: return gradient(step, run);
    default: __builtin_unreachable();
      // clang-format on
  }
}

}  // namespace

void activate(const Formula& step, const Run& run) {
  if (step.kind == Formula::activation) return forward(step, run);
  step.kind == Formula::gradient ? gradient(step, run) : gradient_from_output(step, run);
}

}  // namespace tenon::cpu::TENON_TARGET
