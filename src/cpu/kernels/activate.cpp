#include "cpu/kernels/activate.hpp"

#include "cpu/simd/activation.hpp"

namespace tenon::cpu::TENON_TARGET {

void activate(const Formula& step, F32* x, int count) {
  const float alpha = step.alpha;
  const float beta = step.beta;
  const auto each = [=](auto formula) {
    for (int v = 0; v < count; ++v) x[v] = formula(x[v]);
  };
  switch (step.formula) {
    // clang-format off
    case Activation::elu: return each([=](F32 v) { return elu(v, alpha); });
    case Activation::gelu: return each([](F32 v) { return gelu(v); });
    case Activation::gelu_tanh: return each([](F32 v) { return gelu_tanh(v); });
    case Activation::swish: return each([=](F32 v) { return swish(v, alpha); });
    case Activation::hardswish: return each([](F32 v) { return hardswish(v); });
    case Activation::mish: return each([](F32 v) { return mish(v); });
    case Activation::sigmoid: return each([](F32 v) { return sigmoid(v); });
    case Activation::log_sigmoid: return each([](F32 v) { return -softplus(-v); });
    case Activation::softplus: return each([](F32 v) { return softplus(v); });
    case Activation::tanh: return each([](F32 v) { return tanh(v); });
    case Activation::exp: return each([](F32 v) { return exp(v); });
    case Activation::log: return each([](F32 v) { return log(v); });
    case Activation::sqrt: return each([](F32 v) { return sqrt(v); });
    case Activation::square: return each([](F32 v) { return v * v; });
    case Activation::abs: return each([](F32 v) { return abs(v); });
    case Activation::round: return each([](F32 v) { return round(v); });
    case Activation::pow: return each([=](F32 v) { return alpha * pow(v, beta); });
    case Activation::erf: return each([](F32 v) { return erf(v); });
    default: __builtin_unreachable();
      // clang-format on
  }
}

}  // namespace tenon::cpu::TENON_TARGET
