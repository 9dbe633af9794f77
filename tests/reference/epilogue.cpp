#include "reference/epilogue.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "reference/convert.hpp"

namespace tenon::reference {
namespace {

using test::Array;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x)); }
double clip(double x, double low, double high) { return std::min(std::max(x, low), high); }
double gated(double x, double gate) { return gate == 0 ? std::copysign(0.0, x) : x * gate; }

/// The element at `index`, broadcasting as NumPy does.
double element(const ConstView& tensor, const Dims& index) {
  std::int64_t offset = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape()[axis] > 1) offset += index[index.size() - tensor.rank() + axis] * tensor.strides()[axis];
  }
  return decode(static_cast<const char*>(tensor.data()) + offset * size_of(tensor.type()), tensor.type());
}

}  // namespace

double activation(double x, const Activation& step) {
  using std::numbers::pi;
  const double alpha = step.alpha;
  const double beta = step.beta;
  switch (step.kind) {
    // clang-format off
    case Activation::relu: return x > 0 ? x : alpha == 0 ? std::max(x, 0.0) : alpha * x;
    case Activation::elu: return x > 0 ? x : alpha * std::expm1(x);
    case Activation::gelu: return gated(x, std::erfc(-x / std::sqrt(2.0)) / 2);
    case Activation::gelu_tanh: return gated(x, sigmoid(2 * std::sqrt(2 / pi) * (x + 0.044715 * x * x * x)));
    case Activation::swish: return gated(x, sigmoid(alpha * x));
    case Activation::hardswish: return gated(x, clip(x + 3, 0, 6) / 6);
    case Activation::mish: return gated(x, std::tanh(softplus(x)));
    case Activation::sigmoid: return sigmoid(x);
    case Activation::log_sigmoid: return -softplus(-x);
    case Activation::softplus: return softplus(x);
    case Activation::tanh: return std::tanh(x);
    case Activation::exp: return std::exp(x);
    case Activation::log: return std::log(x);
    case Activation::sqrt: return std::sqrt(x);
    case Activation::square: return x * x;
    case Activation::abs: return std::abs(x);
    case Activation::round: return std::nearbyint(x);
    case Activation::linear: return alpha * x + beta;
    case Activation::clip: return clip(x, alpha, beta);
    case Activation::pow: return alpha * std::pow(x, beta);
    case Activation::erf: return std::erf(x);
    case Activation::threshold_pow: return x <= alpha ? 0 : std::pow(x, beta);
      // clang-format on
  }
  throw std::logic_error("an unknown activation");
}

double activation_slope(double x, const Activation& step) {
  using std::numbers::pi;
  const double alpha = step.alpha;
  const double beta = step.beta;
  const auto sech_squared = [](double u) { return std::pow(std::cosh(u), -2); };
  const double root = std::sqrt(2 / pi);
  const double u = root * (x + 0.044715 * x * x * x);
  switch (step.kind) {
    // clang-format off
    case Activation::relu: return x > 0 ? 1 : alpha;
    case Activation::elu: return x > 0 ? 1 : alpha * std::exp(x);
    case Activation::gelu: return (std::erfc(-x / std::sqrt(2.0)) + gated(x, root * std::exp(-x * x / 2))) / 2;
    case Activation::gelu_tanh: return sigmoid(2 * u) + gated(x * root * (1 + 0.134145 * x * x), sech_squared(u)) / 2;
    case Activation::swish: return sigmoid(alpha * x) + gated(alpha * x, sech_squared(alpha * x / 2)) / 4;
    case Activation::hardswish: return x <= -3 ? 0 : x >= 3 ? 1 : (2 * x + 3) / 6;
    case Activation::mish: return std::tanh(softplus(x)) + gated(x, sech_squared(softplus(x)) * sigmoid(x));
    case Activation::sigmoid: return sech_squared(x / 2) / 4;
    case Activation::log_sigmoid: return sigmoid(-x);
    case Activation::softplus: return sigmoid(x);
    case Activation::tanh: return sech_squared(x);
    case Activation::exp: return std::exp(x);
    case Activation::log: return 1 / x;
    case Activation::sqrt: return 0.5 / std::sqrt(x);
    case Activation::square: return 2 * x;
    case Activation::abs: return (x > 0) - (x < 0);
    case Activation::round: return 0;
    case Activation::linear: return alpha;
    case Activation::clip: return alpha < x && x < beta;
    case Activation::pow: return beta == 0 ? 0 : alpha * beta * std::pow(x, beta - 1);
    case Activation::erf: return 2 / std::sqrt(pi) * std::exp(-x * x);
    case Activation::threshold_pow: return x <= alpha || beta == 0 ? 0 : beta * std::pow(x, beta - 1);
      // clang-format on
  }
  throw std::logic_error("an unknown activation");
}

double binary(double x, Binary::Kind kind, double y) {
  switch (kind) {
    // clang-format off
    case Binary::add: return x + y;
    case Binary::subtract: return x - y;
    case Binary::multiply: return x * y;
    case Binary::divide: return x / y;
    case Binary::minimum: return std::isnan(y) ? y : std::min(x, y);
    case Binary::maximum: return std::isnan(y) ? y : std::max(x, y);
    case Binary::equal: return x == y;
    case Binary::not_equal: return x != y;
    case Binary::less: return x < y;
    case Binary::less_equal: return x <= y;
    case Binary::greater: return x > y;
    case Binary::greater_equal: return x >= y;
      // clang-format on
  }
  throw std::logic_error("an unknown binary step");
}

Array epilogue(Array x, const Epilogue& steps, const Array& old_output) {
  if (steps.empty()) return x;
  test::for_each_index(x.shape, [&](const Dims& index) {
    double& value = x[index];
    for (const Step& step : steps) {
      if (const auto* unary = std::get_if<Activation>(&step)) {
        value = activation(value, *unary);
      } else if (const auto* pair = std::get_if<Binary>(&step)) {
        value = binary(value, pair->kind, element(pair->operand, index));
      } else if (const auto* prelu = std::get_if<Prelu>(&step)) {
        value = value > 0 ? value : element(prelu->alpha, index) * value;
      } else {
        const auto& sum = std::get<Accumulate>(step);
        value += sum.scale * (old_output[index] - sum.zero_point);
      }
    }
  });
  return x;
}

}  // namespace tenon::reference
