#include "tenon/rope.hpp"

#include "core/call.hpp"
#include "core/loop_plan.hpp"
#include "cpu/rope.hpp"
#include "ops/float_checks.hpp"

namespace tenon {
namespace {

using detail::require;

void rotate(bool backward, const ConstView& x, const ConstView& cos, const ConstView& sin, const View& y,
            const Context& context) {
  const char* const who = backward ? "rope_backward" : "rope";
  const char* const x_name = backward ? "dy" : "x";
  const char* const y_name = backward ? "dx" : "y";
  const auto width = [](const Layout& tensor) { return tensor.rank() > 0 ? tensor.shape()[tensor.rank() - 1] : 1; };
  const auto check_table = [&](const char* name, const Layout& table) {
    require(width(table) == width(x) && broadcasts_to(table.shape(), x.shape()), who, name, " is ", table.shape(),
            " but ", x_name, " is ", x.shape(), "; it must broadcast to that, with the last axis whole");
    require_float(who, name, table);
  };
  require(width(x) % 2 == 0, who, x_name, " is ", x.shape(), "; the size of its last axis must be even");
  require_float(who, x_name, x);
  require_float_like(who, y_name, y, x_name, x);
  check_table("cos", cos);
  check_table("sin", sin);
  const Call call(who, context,
                  {{x_name, x, Argument::input_in_place},
                   {"cos", cos, Argument::input},
                   {"sin", sin, Argument::input},
                   {y_name, y, Argument::output}});
  call.require_cpu("RoPE");
  cpu::rope(x, cos, sin, y, backward, context);
}

}  // namespace

void rope(ConstView x, ConstView cos, ConstView sin, View y, const RopeOptions& options) {
  rotate(false, x, cos, sin, y, options.context);
}

void rope_backward(ConstView dy, ConstView cos, ConstView sin, View dx, const RopeOptions& options) {
  rotate(true, dy, cos, sin, dx, options.context);
}

}  // namespace tenon
