#include "cpu/lrn.hpp"

#include <cmath>

#include "core/call.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/lrn.hpp"

namespace tenon {
namespace {

using detail::require;

constexpr const char* forward_name = "lrn";
constexpr const char* backward_name = "lrn_backward";

void check_like_x(const char* who, const char* name, const Layout& tensor, const Layout& x) {
  require(tensor.shape() == x.shape(), who, name, " is ", tensor.shape(), " but x is ", x.shape(),
          "; their shapes must match");
  const Type type = tensor.type();
  detail::require_support(type == Type::f32 || type == Type::bf16 || type == Type::f16, who, name, " is ", type,
                          "; it must be f32, bf16 or f16");
}

void check_window(const char* who, const Layout& x, const LrnOptions& options) {
  require(2 <= x.rank() && x.rank() <= 5, who, "x is ", x.shape(),
          "; it must have a batch, channels and at most 3 spatial axes");
  require(options.size > 0, who, "size is ", options.size, "; it must be positive");
  require(std::isfinite(options.beta), who, "beta is ", options.beta, "; it must be finite");
  check_like_x(who, "x", x, x);
}

}  // namespace

void detail::check_lrn(const Layout& x, const Layout& y, const LrnOptions& options) {
  check_window(forward_name, x, options);
  check_like_x(forward_name, "y", y, x);
  if (options.normalizer) check_like_x(forward_name, "normalizer", *options.normalizer, x);
}

void detail::check_lrn_backward(const Layout& x, const Layout& dy, const Layout& dx, const LrnOptions& options) {
  check_window(backward_name, x, options);
  check_like_x(backward_name, "dy", dy, x);
  check_like_x(backward_name, "dx", dx, x);
}

void lrn(ConstView x, View y, const LrnOptions& options) {
  detail::check_lrn(x, y, options);
  const Call call(
      forward_name, options.context,
      {{"x", x, Argument::input}, {"y", y, Argument::output}, {"normalizer", options.normalizer, Argument::output}});
  call.require_cpu("LRN");
  cpu::lrn(x, nullptr, y, options);
}

void lrn_backward(ConstView x, ConstView dy, View dx, const LrnOptions& options) {
  detail::check_lrn_backward(x, dy, dx, options);
  const Call call(backward_name, options.context,
                  {{"x", x, Argument::input}, {"dy", dy, Argument::input}, {"dx", dx, Argument::output}});
  call.require_cpu("LRN");
  cpu::lrn(x, &dy, dx, options);
}

}  // namespace tenon
