#include "cpu/reduce.hpp"

#include <cmath>

#include "core/call.hpp"
#include "core/epilogue.hpp"
#include "core/loop_plan.hpp"
#include "ops/float_checks.hpp"
#include "ops/parameter.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/reduce.hpp"

namespace tenon {
namespace {

using detail::require;
using detail::require_support;

void find(const char* who, cpu::Fold extreme, const ConstView& x, const View& indices, const ArgOptions& options) {
  // All but f64 are compared as f32, where large values of i32 would tie.
  require_support((computes_in_f32(x.type()) && x.type() != Type::i32) || x.type() == Type::f64, who, "x is ", x.type(),
                  "; it must be f32, f64, bf16, f16, i8 or u8");
  require_integer(who, "indices", indices);
  const int axis = checked_search_axis(who, options.axis, x.shape());
  const View aligned = one_per_line(who, "indices", indices, x.shape(), axis);
  const Call call(who, options.context, {{"x", x, Argument::input}, {"indices", indices, Argument::output}});
  call.require_cpu("reductions");
  cpu::find_extremes(extreme, x, axis, aligned, options);
}

}  // namespace

Dims reduce_shape(const Dims& x, const std::vector<int>& axes) {
  Dims shape = x;
  for (const int axis : axes) shape[checked_axis("reduce_shape", axis, "x", x)] = 1;
  return shape;
}

void detail::check_reduce(const Layout& x, const Layout& y, const ReduceOptions& options) {
  constexpr const char* who = "reduce";
  require(Reduction::sum <= options.kind && options.kind <= Reduction::norm, who, "kind is ",
          static_cast<int>(options.kind), ", which names no reduction");
  require((y.rank() == x.rank() || y.rank() == 0) && broadcasts_to(y.shape(), x.shape()), who, "y is ", y.shape(),
          " but x is ", x.shape(), "; y must be a scalar, or have on each axis the size of x or 1");
  const bool has_power = options.kind == Reduction::power_sum || options.kind == Reduction::norm;
  require(!has_power || (options.p >= 1 && std::isfinite(options.p)), who, "p is ", options.p,
          "; it must be finite and at least 1");
  const bool wide = x.type() == Type::f64;
  require_support(wide || computes_in_f32(x.type()), who, "x is ", x.type(),
                  "; it must be f32, f64, bf16, f16, i32, i8 or u8");
  require_support(computes_in_f32(y.type()) || (wide && y.type() == Type::f64), who, "y is ", y.type(),
                  "; it must be f32, bf16, f16, i32, i8 or u8, or f64 if x is");
  require_support(!wide || (options.epilogue.empty() && (!has_power || options.p == 1 || options.p == 2)), who,
                  "x is f64, which takes no epilogue, and no p but 1 and 2");
  check_epilogue(who, options.epilogue, "y", y, Device::cpu());
}

void reduce(ConstView x, View y, const ReduceOptions& options) {
  detail::check_reduce(x, y, options);
  const Call call("reduce", options.context, {{"x", x, Argument::input}, {"y", y, Argument::output}}, options.epilogue);
  call.require_cpu("reductions");
  cpu::reduce(x, y, options);
}

void arg_max(ConstView x, View indices, const ArgOptions& options) {
  find("arg_max", cpu::Fold::first_maximum, x, indices, options);
}

void arg_min(ConstView x, View indices, const ArgOptions& options) {
  find("arg_min", cpu::Fold::first_minimum, x, indices, options);
}

}  // namespace tenon
