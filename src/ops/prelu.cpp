#include "tenon/prelu.hpp"

#include "core/call.hpp"
#include "ops/parameter.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/prelu.hpp"

namespace tenon {
namespace {

using detail::require;

constexpr const char* forward_name = "prelu";
constexpr const char* backward_name = "prelu_backward";

struct Target {
  const char* who;
  Device device;
};

void check_type(const Target& target, const char* name, const Layout& tensor) {
  const Type type = tensor.type();
  const bool on_cpu = target.device.kind == Device::Kind::cpu;
  const bool is_integer = type == Type::i32 || type == Type::i8 || type == Type::u8;
  detail::require_support(
      type == Type::f32 || type == Type::bf16 || type == Type::f16 || (is_integer && on_cpu), target.who, name, " is ",
      type, on_cpu ? "; it must be f32, bf16, f16, i32, i8 or u8" : "; on CUDA it must be f32, bf16 or f16");
}

void check_like(const Target& target, const char* name, const Layout& tensor, const char* model_name,
                const Layout& model) {
  require(tensor.shape() == model.shape(), target.who, name, " is ", tensor.shape(), " but ", model_name, " is ",
          model.shape(), "; their shapes must match");
  check_type(target, name, tensor);
}

void check_inputs(const Target& target, const Layout& x, const Layout& alpha, std::optional<int> axis) {
  check_type(target, "x", x);
  check_type(target, "alpha", alpha);
  check_parameter(target.who, "alpha", alpha, "x", x.shape(), axis);
}

}  // namespace

void detail::check_prelu(const Layout& x, const Layout& alpha, const Layout& y, std::optional<int> axis,
                         Device device) {
  check_inputs({forward_name, device}, x, alpha, axis);
  check_like({forward_name, device}, "y", y, "x", x);
}

void detail::check_prelu_backward(const Layout& x, const Layout& alpha, const Layout& dy, const Layout* dx,
                                  const Layout* dalpha, std::optional<int> axis, Device device) {
  check_inputs({backward_name, device}, x, alpha, axis);
  check_like({backward_name, device}, "dy", dy, "x", x);
  if (dx != nullptr) check_like({backward_name, device}, "dx", *dx, "x", x);
  if (dalpha != nullptr) check_like({backward_name, device}, "dalpha", *dalpha, "alpha", alpha);
}

void prelu(ConstView x, ConstView alpha, View y, const PreluOptions& options) {
  detail::check_prelu(x, alpha, y, options.axis, x.device());
  const Call call(forward_name, options.context,
                  {{"x", x, Argument::input_in_place}, {"alpha", alpha, Argument::input}, {"y", y, Argument::output}});
  call.driver().prelu(x, at_rank(alpha, x.rank(), options.axis), y, options.context);
}

void prelu_backward(ConstView x, ConstView alpha, ConstView dy, std::optional<View> dx, std::optional<View> dalpha,
                    const PreluBackwardOptions& options) {
  detail::check_prelu_backward(x, alpha, dy, or_null(dx), or_null(dalpha), options.axis, x.device());
  const Call call(backward_name, options.context,
                  {{"x", x, Argument::input_in_place},
                   {"alpha", alpha, Argument::input},
                   {"dy", dy, Argument::input_in_place},
                   {"dx", dx, Argument::output},
                   {"dalpha", dalpha, Argument::output}});
  if (dalpha) dalpha = at_rank(*dalpha, x.rank(), options.axis);
  call.driver().prelu_backward(x, at_rank(alpha, x.rank(), options.axis), dy, or_null(dx), or_null(dalpha),
                               options.accumulate, options.context);
}

}  // namespace tenon
