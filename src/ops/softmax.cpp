#include "tenon/softmax.hpp"

#include "core/call.hpp"
#include "cpu/softmax.hpp"
#include "ops/float_checks.hpp"
#include "ops/parameter.hpp"
#include "tenon/detail/softmax.hpp"

namespace tenon {
namespace {

void check_forward_type(const char* who, const char* name, Type type) {
  detail::require_support(type == Type::f32 || size_of(type) == 2 || type == Type::i8 || type == Type::u8, who, name,
                          " is ", type, "; it must be f32, bf16, f16, i8 or u8");
}

void forward(const char* who, bool logarithm, const ConstView& x, const View& y, const SoftmaxOptions& options) {
  detail::check_softmax(who, x, y, options.axis);
  const Call call(who, options.context, {{"x", x, Argument::input_in_place}, {"y", y, Argument::output}});
  call.require_cpu("softmax");
  cpu::softmax(x, y, from_start(options.axis, x.rank()), logarithm, options.scale, options.context);
}

void backward(const char* who, bool logarithm, const ConstView& y, const ConstView& dy, const View& dx,
              const SoftmaxBackwardOptions& options) {
  detail::check_softmax_backward(who, y, dy, dx, options.axis);
  const Call call(
      who, options.context,
      {{"y", y, Argument::input_in_place}, {"dy", dy, Argument::input_in_place}, {"dx", dx, Argument::output}});
  call.require_cpu("softmax");
  cpu::softmax_backward(y, dy, dx, from_start(options.axis, y.rank()), logarithm, options.context);
}

}  // namespace

void detail::check_softmax(const char* who, const Layout& x, const Layout& y, int axis) {
  require_axis_of(who, "x", x, axis);
  require_shape_of(who, "y", y, "x", x);
  check_forward_type(who, "x", x.type());
  check_forward_type(who, "y", y.type());
}

void detail::check_softmax_backward(const char* who, const Layout& y, const Layout& dy, const Layout& dx, int axis) {
  require_axis_of(who, "y", y, axis);
  require_float(who, "y", y);
  require_float_like(who, "dy", dy, "y", y);
  require_float_like(who, "dx", dx, "y", y);
}

void softmax(ConstView x, View y, const SoftmaxOptions& options) { forward("softmax", false, x, y, options); }

void log_softmax(ConstView x, View y, const SoftmaxOptions& options) { forward("log_softmax", true, x, y, options); }

void softmax_backward(ConstView y, ConstView dy, View dx, const SoftmaxBackwardOptions& options) {
  backward("softmax_backward", false, y, dy, dx, options);
}

void log_softmax_backward(ConstView y, ConstView dy, View dx, const SoftmaxBackwardOptions& options) {
  backward("log_softmax_backward", true, y, dy, dx, options);
}

}  // namespace tenon
