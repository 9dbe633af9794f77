#include "cpu/elementwise.hpp"

#include <cmath>
#include <memory>

#include "core/call.hpp"
#include "core/epilogue.hpp"
#include "core/loop_plan.hpp"
#include "tenon/detail/elementwise.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/scale_add.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon {
namespace {

using detail::require;
using detail::require_support;

constexpr const char* forward_name = "activation";
constexpr const char* backward_name = "activation_backward";
constexpr const char* binary_name = "binary";
constexpr const char* sum_name = "weighted_sum";
constexpr const char* types_taken = "; it must be f32, bf16, f16, i32, i8 or u8";

void check_device(const char* who, Device device) {
  require_support(device.kind == Device::Kind::cpu, who, "there is no driver for it on ", device);
}

void check_type(const char* who, const char* name, const Layout& tensor) {
  require_support(computes_in_f32(tensor.type()), who, name, " is ", tensor.type(), types_taken);
}

void check_like(const char* who, const char* name, const Layout& tensor, const char* model_name, const Layout& model) {
  require(tensor.shape() == model.shape(), who, name, " is ", tensor.shape(), " but ", model_name, " is ",
          model.shape(), "; their shapes must match");
  check_type(who, name, tensor);
}

void check_function(const char* who, const Activation& function) {
  const int kind = function.kind;
  require(0 <= kind && kind <= Activation::threshold_pow, who, "the function has the unknown kind ", kind);
  require(!is_power(function) || std::isfinite(function.beta), who, "the function raises to the power ", function.beta,
          "; it must be finite");
}

void check_output_tells_slope(const Activation& function) {
  switch (function.kind) {
    case Activation::relu:
    case Activation::elu:
      return require(function.alpha >= 0, backward_name, "alpha is ", function.alpha,
                     "; with from_output it must not be negative");
    case Activation::sigmoid:
    case Activation::tanh:
    case Activation::exp:
    case Activation::sqrt:
    case Activation::clip:
      return;
    default:
      detail::fail(ErrorKind::invalid_argument, backward_name,
                   "with from_output the function must be relu, elu, sigmoid, tanh, exp, sqrt or clip");
  }
}

Dims common_shape(const char* who, const Dims& a, const Dims& b) {
  Dims shape = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (int axis = 0; axis < shorter.size(); ++axis) {
    int64_t& size = shape[shape.size() - shorter.size() + axis];
    require(size == shorter[axis] || size == 1 || shorter[axis] == 1, who, "a is ", a, " but b is ", b,
            "; they must broadcast to one shape");
    if (size == 1) size = shorter[axis];
  }
  return shape;
}

}  // namespace

void detail::check_activation(const Activation& function, const Layout& x, const Layout& y, const Epilogue& epilogue,
                              Device device) {
  check_device(forward_name, device);
  check_function(forward_name, function);
  check_type(forward_name, "x", x);
  check_like(forward_name, "y", y, "x", x);
  check_epilogue(forward_name, epilogue, "y", y, device);
}

void detail::check_activation_backward(const Activation& function, const Layout& saved, const Layout& dy,
                                       const Layout& dx, bool from_output, Device device) {
  check_device(backward_name, device);
  check_function(backward_name, function);
  if (from_output) check_output_tells_slope(function);
  check_type(backward_name, "saved", saved);
  check_like(backward_name, "dy", dy, "saved", saved);
  check_like(backward_name, "dx", dx, "saved", saved);
}

void detail::check_binary(Binary::Kind kind, const Layout& a, const Layout& b, const Layout& y,
                          const Epilogue& epilogue, Device device) {
  check_device(binary_name, device);
  const int number = kind;
  require(0 <= number && number <= Binary::greater_equal, binary_name, "the kind ", number, " is unknown");
  check_type(binary_name, "a", a);
  check_type(binary_name, "b", b);
  check_type(binary_name, "y", y);
  const Dims shape = common_shape(binary_name, a.shape(), b.shape());
  require(y.shape() == shape, binary_name, "y is ", y.shape(), " but a (", a.shape(), ") and b (", b.shape(),
          ") broadcast to ", shape);
  check_epilogue(binary_name, epilogue, "y", y, device);
}

void detail::check_term(std::size_t index, const Layout& x, const Layout& y, Device device) {
  check_device(sum_name, device);
  require_support(computes_in_f32(x.type()), sum_name, "terms[", index, "] is ", x.type(), types_taken);
  check_type(sum_name, "y", y);
  require(broadcasts_to(x.shape(), y.shape()), sum_name, "terms[", index, "] is ", x.shape(), " but y is ", y.shape(),
          "; it must broadcast to y");
}

Dims broadcast_shape(const Dims& a, const Dims& b) { return common_shape("broadcast_shape", a, b); }

void activation(const Activation& function, ConstView x, View y, const ActivationOptions& options) {
  detail::check_activation(function, x, y, options.epilogue, y.device());
  const Call call(forward_name, options.context, {{"x", x, Argument::input_in_place}, {"y", y, Argument::output}},
                  options.epilogue);
  cpu::activation(function, x, y, options);
}

void activation_backward(const Activation& function, ConstView saved, ConstView dy, View dx,
                         const ActivationBackwardOptions& options) {
  detail::check_activation_backward(function, saved, dy, dx, options.from_output, dx.device());
  const Call call(
      backward_name, options.context,
      {{"saved", saved, Argument::input_in_place}, {"dy", dy, Argument::input_in_place}, {"dx", dx, Argument::output}});
  cpu::activation_backward(function, saved, dy, dx, options);
}

void binary(Binary::Kind kind, ConstView a, ConstView b, View y, const BinaryOptions& options) {
  detail::check_binary(kind, a, b, y, options.epilogue, y.device());
  const Call call(binary_name, options.context,
                  {{"a", a, Argument::input_in_place}, {"b", b, Argument::input_in_place}, {"y", y, Argument::output}},
                  options.epilogue);
  cpu::binary(kind, a, b, y, options);
}

void weighted_sum(std::span<const Term> terms, View y, const WeightedSumOptions& options) {
  require(!terms.empty(), sum_name, "there are no terms");
  detail::Scratch scratch;
  const std::span arguments(scratch.take<Argument>(std::ssize(terms) + 1), terms.size() + 1);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    detail::check_term(i, terms[i].x, y, y.device());
    std::construct_at(&arguments[i], "a term", terms[i].x, Argument::input_in_place);
  }
  std::construct_at(&arguments.back(), "y", y, Argument::output);
  const Call call(sum_name, options.context, arguments);
  cpu::weighted_sum(terms, y, options.context);
}

void detail::scale_add(double alpha, ConstView x, double beta, View y, const Context& context) {
  constexpr const char* who = "scale_add";
  check_device(who, y.device());
  require(x.shape() == y.shape(), who, "y is ", y.shape(), " but x is ", x.shape(), "; their shapes must match");
  const Call call(who, context, {{"x", x, Argument::input_in_place}, {"y", y, Argument::output}});
  cpu::scale_add(alpha, x, beta, y, context);
}

}  // namespace tenon
