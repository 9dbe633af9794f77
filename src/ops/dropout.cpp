#include "tenon/dropout.hpp"

#include "core/call.hpp"
#include "core/loop_plan.hpp"
#include "cpu/dropout.hpp"
#include "ops/float_checks.hpp"

namespace tenon {
namespace {

void check(const char* who, const Layout& x, const Layout* mask, double probability, const Layout& y) {
  require_float(who, "x", x);
  require_float_like(who, "y", y, "x", x);
  detail::require(0 <= probability && probability <= 1, who, "probability is ", probability,
                  "; it must be from 0 to 1");
  if (mask == nullptr) return;
  detail::require_support(mask->type() == Type::boolean || mask->type() == Type::u8, who, "mask is ", mask->type(),
                          "; it must be boolean or u8");
}

}  // namespace

void dropout(ConstView x, double probability, View y, const DropoutOptions& options) {
  constexpr const char* who = "dropout";
  check(who, x, or_null(options.mask), probability, y);
  if (options.mask) require_shape_of(who, "mask", *options.mask, "x", x);
  const Call call(
      who, options.context,
      {{"x", x, Argument::input_in_place}, {"y", y, Argument::output}, {"mask", options.mask, Argument::output}});
  call.require_cpu("dropout");
  cpu::dropout(x, probability, y, options);
}

void masked_dropout(ConstView x, ConstView mask, double probability, View y, const MaskedDropoutOptions& options) {
  constexpr const char* who = "masked_dropout";
  check(who, x, &mask, probability, y);
  detail::require(broadcasts_to(mask.shape(), x.shape()), who, "mask is ", mask.shape(), " but x is ", x.shape(),
                  "; it must broadcast to that");
  const Call call(who, options.context,
                  {{"x", x, Argument::input_in_place}, {"mask", mask, Argument::input}, {"y", y, Argument::output}});
  call.require_cpu("dropout");
  cpu::masked_dropout(x, mask, probability, y, options.context);
}

}  // namespace tenon
