#include "cpu/reduce.hpp"

#include <cmath>

#include "core/call.hpp"
#include "core/epilogue.hpp"
#include "core/loop_plan.hpp"
#include "ops/parameter.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/reduce.hpp"

namespace tenon {
namespace {

using detail::require;
using detail::require_support;

/// `indices` with a size of 1 on `axis`, if it leaves that axis out.
View with_axis(const View& indices, int axis, int rank) {
  if (indices.rank() != rank - 1) return indices;
  Dims shape;
  Dims strides;
  for (int i = 0; i < rank; ++i) {
    const int own = i < axis ? i : i - 1;
    shape.push_back(i == axis ? 1 : indices.shape()[own]);
    strides.push_back(i == axis ? 0 : indices.strides()[own]);
  }
  return {indices.data(), Layout(indices.type(), shape, strides), indices.device()};
}

void find(const char* who, cpu::Fold extreme, const ConstView& x, const View& indices, const ArgOptions& options) {
  // Values are compared as f32, where large ones of i32 would tie.
  require_support(computes_in_f32(x.type()) && x.type() != Type::i32, who, "x is ", x.type(),
                  "; it must be f32, bf16, f16, i8 or u8");
  require_support(indices.type() == Type::i32 || indices.type() == Type::i64, who, "indices is ", indices.type(),
                  "; it must be i32 or i64");
  const int axis = checked_axis(who, options.axis, "x", x.shape());
  Dims shape = x.shape();
  require(shape[axis] > 0, who, "axis ", options.axis, " of x (", shape, ") is empty");
  require_support(shape[axis] <= INT32_MAX, who, "axis ", options.axis, " of x (", shape,
                  ") has 2^31 elements or more");
  shape[axis] = 1;
  const View aligned = with_axis(indices, axis, x.rank());
  require(aligned.shape() == shape, who, "indices is ", indices.shape(), " but x is ", x.shape(),
          "; indices must have that shape, with axis ", options.axis, " left out or of size 1");
  const Call call(who, options.context, {{"x", x, Argument::input}, {"indices", indices, Argument::output}});
  call.require_cpu("reductions");
  cpu::find_extremes(extreme, x, axis, aligned, options.context);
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
  require_support(computes_in_f32(x.type()), who, "x is ", x.type(), "; it must be f32, bf16, f16, i32, i8 or u8");
  require_support(computes_in_f32(y.type()), who, "y is ", y.type(), "; it must be f32, bf16, f16, i32, i8 or u8");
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
