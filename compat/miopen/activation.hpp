#pragma once

#include <optional>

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

/// y = function(x). They have one shape, and `y` may be `x`.
void activate(const miopenActivationDescriptor& function, const ConstView& x, const View& y, const Context& context);

/// dx = dy * function'(x). All have one shape, and `dx` may be any of the others.
///
/// Given the forward pass's `y`, LOGISTIC, TANH and ELU read it in place of `x`.
void activate_backward(const miopenActivationDescriptor& function, const ConstView& x,
                       const std::optional<ConstView>& y, const ConstView& dy, const View& dx, const Context& context);

/// False for ABS, and for LEAKYRELU and ELU with a negative alpha.
bool output_tells_slope(const miopenActivationDescriptor& function);

/// The gradient where x is gone, for a function whose output tells its slope.
void activate_backward_from_output(const miopenActivationDescriptor& function, const ConstView& y, const ConstView& dy,
                                   const View& dx, const Context& context);

}  // namespace tenon::miopen
