#include "tenon/glu.hpp"

#include "core/call.hpp"
#include "cpu/glu.hpp"
#include "ops/float_checks.hpp"
#include "ops/parameter.hpp"

namespace tenon {
namespace {

using detail::require;

Dims half_of(const char* who, const Dims& x, int given_axis) {
  const int axis = checked_axis(who, given_axis, "x", x);
  require(x[axis] % 2 == 0, who, "x is ", x, "; the size of axis ", axis, " must be even");
  Dims half = x;
  half[axis] /= 2;
  return half;
}

void check(const char* who, const Layout& x, int axis, const char* name, const Layout& y) {
  const Dims half = half_of(who, x.shape(), axis);
  require(y.shape() == half, who, name, " is ", y.shape(), " but x is ", x.shape(), "; it must be ", half);
  require_float(who, "x", x);
  require_float(who, name, y);
}

}  // namespace

Dims glu_shape(const Dims& x, int axis) { return half_of("glu", x, axis); }

void glu(ConstView x, View y, const GluOptions& options) {
  constexpr const char* who = "glu";
  check(who, x, options.axis, "y", y);
  const Call call(who, options.context, {{"x", x, Argument::input}, {"y", y, Argument::output}});
  call.require_cpu("GLU");
  cpu::glu(x, from_start(options.axis, x.rank()), y, options.context);
}

void glu_backward(ConstView x, ConstView dy, View dx, const GluOptions& options) {
  constexpr const char* who = "glu_backward";
  check(who, x, options.axis, "dy", dy);
  require_float_like(who, "dx", dx, "x", x);
  const Call call(who, options.context,
                  {{"x", x, Argument::input_in_place}, {"dy", dy, Argument::input}, {"dx", dx, Argument::output}});
  call.require_cpu("GLU");
  cpu::glu_backward(x, from_start(options.axis, x.rank()), dy, dx, options.context);
}

}  // namespace tenon
