#pragma once

#include <optional>
#include <variant>

#include "miopen/api/activation.h"
#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"

struct miopenActivationDescriptor {
  miopenActivationMode_t mode = miopenActivationPASTHRU;
  double alpha = 0;
  double beta = 0;
  double gamma = 0;
};

namespace tenon::miopen {

/// Refuses an unknown mode, and a power that is not finite. The functions below then refuse only tensors.
miopenActivationDescriptor checked_activation(const miopenActivationMode_t& mode, double alpha, double beta,
                                              double gamma);

/// Appends the steps of `function` on data of `type`: up to three, and none for PASTHRU.
void append_activation(const miopenActivationDescriptor& function, Type type, Epilogue& epilogue);

/// The slope of `function` at x: that of one of the engine's activations, or else the result of some steps.
std::variant<Activation, Epilogue> slope_of(const miopenActivationDescriptor& function, Type type);

/// y = function(x). They have one shape, and `y` may be `x`.
void activate(const miopenActivationDescriptor& function, const ConstView& x, const View& y, const Context& context);

/// dx = dy * function'(x). All have one shape, and `dx` may be any of the others.
///
/// Given the forward pass's `y`, LOGISTIC, TANH and ELU read it in place of `x`.
void activate_backward(const miopenActivationDescriptor& function, const ConstView& x,
                       const std::optional<ConstView>& y, const ConstView& dy, const View& dx, const Context& context);

}  // namespace tenon::miopen
