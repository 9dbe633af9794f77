#include "activation.hpp"

#include <cmath>
#include <tuple>

#include "alike.hpp"
#include "blend.hpp"
#include "handle.hpp"
#include "tenon/activation.hpp"
#include "tenon/copy.hpp"

namespace tenon::miopen {
namespace {

/// A descriptor's numbers, as the engine takes them.
struct Parameters {
  Parameters(const miopenActivationDescriptor& function, Type type)
      : alpha(static_cast<float>(function.alpha)),
        beta(static_cast<float>(function.beta)),
        gamma(static_cast<float>(function.gamma)),
        epsilon(type == Type::f16 ? 1e-4F : 1e-6F) {}

  float alpha;
  float beta;
  float gamma;
  float epsilon;
};

/// The engine's activation that is all of `function`, if there is one.
std::optional<Activation> as_one_step(const miopenActivationDescriptor& function) {
  const auto [alpha, beta, gamma, epsilon] = Parameters(function, Type::f32);
  switch (function.mode) {
    // clang-format off
    case miopenActivationLOGISTIC: return Activation{Activation::sigmoid};
    case miopenActivationTANH: return alpha == 1 && beta == 1 ? std::optional(Activation{Activation::tanh}) : std::nullopt;
    case miopenActivationRELU: return Activation{Activation::relu};
    case miopenActivationSOFTRELU: return Activation{Activation::softplus};
    case miopenActivationABS: return Activation{Activation::abs};
    case miopenActivationCLIPPEDRELU: return Activation{Activation::clip, 0, alpha};
    case miopenActivationLEAKYRELU: return Activation{Activation::relu, alpha};
    case miopenActivationELU: return Activation{Activation::elu, alpha};
    case miopenActivationCLAMP: return Activation{Activation::clip, alpha, std::max(alpha, beta)};
    default: return std::nullopt;
      // clang-format on
  }
}

/// An activation with the slope that MIOpen gives `step`: at every kink, that of the left side.
Activation with_left_slopes(Activation step) {
  if (step.kind == Activation::abs) return {Activation::relu, -1};
  if (step.kind == Activation::clip) step.beta = std::nextafter(step.beta, INFINITY);
  return step;
}

bool is_quicker_from_output(const Activation& step) {
  return step.kind == Activation::sigmoid || step.kind == Activation::tanh ||
         (step.kind == Activation::elu && step.alpha >= 0);
}

/// The steps from x to the slope of POWER.
Epilogue power_slope(const Parameters& p) {
  return {Activation{Activation::linear, p.beta, p.alpha},
          Activation{Activation::threshold_pow, p.epsilon, p.gamma - 1},
          Activation{Activation::linear, p.beta * p.gamma}};
}

/// beta * gamma * y^(1 - 1 / gamma)
Epilogue power_slope_from_output(const Parameters& p) {
  const float exponent = 1 - 1 / p.gamma;
  if (!std::isfinite(exponent)) return {Activation{Activation::clip, 0, 0}};
  return {Activation{Activation::threshold_pow, 0, exponent}, Activation{Activation::linear, p.beta * p.gamma}};
}

/// 1 - exp(-y), through ELU, which keeps its precision near 0.
Epilogue softplus_slope_from_output() { return {Activation{Activation::linear, -1}, Activation{Activation::elu, -1}}; }

/// The steps from x, or from y, to the slope of TANH: alpha * beta * (1 - (y / beta)^2).
Epilogue tanh_slope(const Parameters& p, bool from_output) {
  if (std::abs(p.beta) <= p.epsilon) return {Activation{Activation::clip, 0, 0}};
  const float peak = p.alpha * p.beta;
  const Activation square{Activation::square};
  if (from_output) return {square, Activation{Activation::linear, -p.alpha / p.beta, peak}};
  return {Activation{Activation::linear, p.alpha}, Activation{Activation::tanh}, square,
          Activation{Activation::linear, -peak, peak}};
}

/// dx = dy * slope(source)
void multiply_by_slope(Epilogue slope, const ConstView& source, const ConstView& dy, const View& dx,
                       const Context& context) {
  slope.emplace_back(Binary{Binary::multiply, dy});
  copy(source, dx, {context, std::move(slope)});
}

}  // namespace

miopenActivationDescriptor checked_activation(const miopenActivationMode_t& mode, double alpha, double beta,
                                              double gamma) {
  checked(mode, miopenActivationPASTHRU, miopenActivationCLAMP, "mode");
  require(mode != miopenActivationPOWER || std::isfinite(static_cast<float>(gamma)), "activGamma", "it is ", gamma,
          " but a power must be finite");
  return {mode, alpha, beta, gamma};
}

void append_activation(const miopenActivationDescriptor& function, Type type, Epilogue& epilogue) {
  const auto [alpha, beta, gamma, epsilon] = Parameters(function, type);
  if (const std::optional<Activation> step = as_one_step(function)) {
    epilogue.emplace_back(*step);
  } else if (function.mode == miopenActivationTANH) {
    epilogue.insert(epilogue.end(), {Activation{Activation::linear, alpha}, Activation{Activation::tanh},
                                     Activation{Activation::linear, beta}});
  } else if (function.mode == miopenActivationPOWER) {
    epilogue.insert(epilogue.end(), {Activation{Activation::linear, beta, alpha},
                                     Activation{Activation::threshold_pow, epsilon, gamma}});
  }
}

void activate(const miopenActivationDescriptor& function, const ConstView& x, const View& y, const Context& context) {
  if (const std::optional<Activation> step = as_one_step(function))
    return activation(*step, x, y, {.context = context});
  CopyOptions options{.context = context};
  append_activation(function, y.type(), options.epilogue);
  copy(x, y, options);
}

void activate_backward(const miopenActivationDescriptor& function, const ConstView& x,
                       const std::optional<ConstView>& y, const ConstView& dy, const View& dx, const Context& context) {
  if (function.mode == miopenActivationPASTHRU) return copy(dy, dx, {.context = context});
  if (const std::optional<Activation> step = as_one_step(function)) {
    const bool from_output = y && is_quicker_from_output(*step);
    return activation_backward(with_left_slopes(*step), from_output ? *y : x, dy, dx,
                               {.context = context, .from_output = from_output});
  }
  const Parameters parameters(function, dx.type());
  if (function.mode == miopenActivationPOWER) return multiply_by_slope(power_slope(parameters), x, dy, dx, context);
  multiply_by_slope(tanh_slope(parameters, y.has_value()), y.value_or(x), dy, dx, context);
}

bool output_tells_slope(const miopenActivationDescriptor& function) {
  if (function.mode == miopenActivationLEAKYRELU || function.mode == miopenActivationELU) return function.alpha >= 0;
  return function.mode != miopenActivationABS;
}

void activate_backward_from_output(const miopenActivationDescriptor& function, const ConstView& y, const ConstView& dy,
                                   const View& dx, const Context& context) {
  if (function.mode == miopenActivationSOFTRELU)
    return multiply_by_slope(softplus_slope_from_output(), y, dy, dx, context);
  if (function.mode == miopenActivationPOWER)
    return multiply_by_slope(power_slope_from_output({function, dx.type()}), y, dy, dx, context);
  const std::optional<Activation> step = as_one_step(function);
  if (!step) return activate_backward(function, y, y, dy, dx, context);
  activation_backward(*step, y, dy, dx, {.context = context, .from_output = true});
}

}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenCreateActivationDescriptor(miopenActivationDescriptor_t* activDesc) {
  return create(activDesc, "activDesc");
}

miopenStatus_t miopenDestroyActivationDescriptor(miopenActivationDescriptor_t activDesc) { return destroy(activDesc); }

miopenStatus_t miopenSetActivationDescriptor(miopenActivationDescriptor_t activDesc, miopenActivationMode_t mode,
                                             double activAlpha, double activBeta, double activGamma) {
  return guarded(
      [&] { required(activDesc, "activDesc") = checked_activation(mode, activAlpha, activBeta, activGamma); });
}

miopenStatus_t miopenGetActivationDescriptor(miopenActivationDescriptor_t activDesc, miopenActivationMode_t* mode,
                                             double* activAlpha, double* activBeta, double* activGamma) {
  return guarded([&] {
    const miopenActivationDescriptor& function = required(activDesc, "activDesc");
    std::tie(required(mode, "mode"), required(activAlpha, "activAlpha"), required(activBeta, "activBeta"),
             required(activGamma, "activGamma")) =
        std::tie(function.mode, function.alpha, function.beta, function.gamma);
  });
}

miopenStatus_t miopenActivationForward(miopenHandle_t handle, miopenActivationDescriptor_t activDesc, const void* alpha,
                                       miopenTensorDescriptor_t xDesc, const void* x, const void* beta,
                                       miopenTensorDescriptor_t yDesc, void* y) {
  return guarded([&] {
    const View input = required(handle, "handle").view(xDesc, x, "x");
    require_numeric(input.type(), "x");
    const View output = view_like(*handle, input, "x", yDesc, y, "y");
    const miopenActivationDescriptor& function = required(activDesc, "activDesc");
    require_plain(blend_of(alpha, beta), miopenStatusUnknownError);
    handle->run([&](const Context& context) { activate(function, input, output, context); });
  });
}

miopenStatus_t miopenActivationBackward(miopenHandle_t handle, miopenActivationDescriptor_t activDesc,
                                        const void* alpha, miopenTensorDescriptor_t yDesc, const void* y,
                                        miopenTensorDescriptor_t dyDesc, const void* dy, miopenTensorDescriptor_t xDesc,
                                        const void* x, const void* beta, miopenTensorDescriptor_t dxDesc, void* dx) {
  return guarded([&] {
    const View input = required(handle, "handle").view(xDesc, x, "x");
    require_numeric(input.type(), "x");
    const View output = view_like(*handle, input, "x", yDesc, y, "y");
    const View diff_output = view_like(*handle, input, "x", dyDesc, dy, "dy");
    const View diff_input = view_like(*handle, input, "x", dxDesc, dx, "dx");
    const miopenActivationDescriptor& function = required(activDesc, "activDesc");
    require_plain(blend_of(alpha, beta), miopenStatusUnknownError);
    handle->run(
        [&](const Context& context) { activate_backward(function, input, output, diff_output, diff_input, context); });
  });
}
