#include "tenon/kth_value.hpp"

#include "core/call.hpp"
#include "cpu/kth_value.hpp"
#include "ops/float_checks.hpp"
#include "ops/parameter.hpp"

namespace tenon {

void kth_value(ConstView x, std::int64_t k, View values, std::optional<View> indices, const KthValueOptions& options) {
  constexpr const char* who = "kth_value";
  const int axis = checked_search_axis(who, options.axis, x.shape());
  detail::require(1 <= k && k <= x.shape()[axis], who, "k is ", k, " but x is ", x.shape(), "; it must be from 1 to ",
                  x.shape()[axis]);
  require_float(who, "x", x);
  require_float(who, "values", values);
  const View found = one_per_line(who, "values", values, x.shape(), axis);
  std::optional<View> places;
  if (indices) {
    require_integer(who, "indices", *indices);
    places = one_per_line(who, "indices", *indices, x.shape(), axis);
  }
  const Call call(
      who, options.context,
      {{"x", x, Argument::input}, {"values", values, Argument::output}, {"indices", indices, Argument::output}});
  call.require_cpu("selection");
  cpu::kth_value(x, axis, k, found, or_null(places), options.context);
}

}  // namespace tenon
