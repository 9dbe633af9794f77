#include "tenon/prelu.hpp"

#include "core/call.hpp"
#include "core/loop_plan.hpp"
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

int from_start(int axis, int rank) { return axis < 0 ? axis + rank : axis; }

void check_inputs(const Target& target, const Layout& x, const Layout& alpha, std::optional<int> axis) {
  const char* const who = target.who;
  check_type(target, "x", x);
  check_type(target, "alpha", alpha);
  if (axis) {
    require(-x.rank() <= *axis && *axis < x.rank(), who, "axis is ", *axis, " but x (", x.shape(), ") has ", x.rank(),
            " axes");
    const int64_t size = x.shape()[from_start(*axis, x.rank())];
    require(alpha.count() == 1 || alpha.shape() == Dims{size}, who, "alpha is ", alpha.shape(), " but axis ", *axis,
            " of x (", x.shape(), ") has size ", size, "; alpha must be a vector of that size, or a single element");
  } else {
    require(alpha.count() == 1 || (alpha.rank() == x.rank() && broadcasts_to(alpha.shape(), x.shape())), who,
            "alpha is ", alpha.shape(), " but x is ", x.shape(),
            "; alpha must be a single element, broadcast at the rank of x, or be a vector whose axis is given");
  }
}

/// Checked slopes, or their gradient, with as many axes as the data.
template <class AnyView>
AnyView at_rank(const AnyView& slopes, int rank, std::optional<int> axis) {
  if (slopes.rank() == rank && (!axis || rank == 1)) return slopes;
  Dims shape;
  Dims strides;
  for (int i = 0; i < rank; ++i) {
    const bool along = slopes.count() != 1 && i == from_start(*axis, rank);
    shape.push_back(along ? slopes.shape()[0] : 1);
    strides.push_back(along ? slopes.strides()[0] : 0);
  }
  return {slopes.data(), Layout(slopes.type(), shape, strides), slopes.device()};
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
