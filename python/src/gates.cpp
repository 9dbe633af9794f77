// Operators that multiply by a gate, a rotation or a mask.

#include "module.hpp"
#include "tenon/dropout.hpp"
#include "tenon/glu.hpp"
#include "tenon/rope.hpp"

namespace tenon::python {
namespace {

void call_glu(Call& call, Object x_object, int axis, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type())), glu_shape(x.shape(), axis)));
  call.run(glu, x, y, {call.context(), axis});
}

void call_glu_backward(Call& call, Object x_object, Object dy_object, int axis) {
  const ConstView x = call.input(x_object, "x"), dy = call.input(dy_object, "dy");
  call.run(glu_backward, x, dy, call.result(layout_like(x, computed_type(dy.type()))), {call.context(), axis});
}

template <bool backward>
void call_rope(Call& call, Object x_object, Object cos, Object sin, Object dtype) {
  const ConstView x = call.input(x_object, backward ? "dy" : "x");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type()))));
  call.run(backward ? rope_backward : rope, x, call.input(cos, "cos"), call.input(sin, "sin"), y, {call.context()});
}

void call_dropout(Call& call, Object x_object, double probability, std::uint64_t seed, std::uint64_t offset,
                  Object mask, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type()))));
  call.run(dropout, x, probability, y, {call.context(), seed, offset, call.optional_updated(mask, "mask")});
}

void call_masked_dropout(Call& call, Object x_object, Object mask, double probability, Object dtype) {
  const ConstView x = call.input(x_object, "x");
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type()))));
  call.run(masked_dropout, x, call.input(mask, "mask"), probability, y, {call.context()});
}

}  // namespace

void define_gates(nb::module_& module) {
  const auto axis = "axis"_a = -1;
  const auto dtype = optional("dtype");

  define(module, "glu", call_glu, "y = a * sigmoid(b), where a and b are the halves of x along `axis`", "x"_a, keywords,
         axis, dtype);
  define(module, "glu_backward", call_glu_backward, "The gradient of `x`.", "x"_a, "dy"_a, keywords, axis);
  define(
      module, "rope", call_rope<false>,
      "Rotary position embedding, on neighbouring pairs along the last axis. `cos` and `sin` broadcast to `x`.\n\n"
      "For even i: y[i] = x[i] * cos[i] - x[i + 1] * sin[i], and y[i + 1] = x[i + 1] * cos[i + 1] + x[i] * sin[i + 1]",
      "x"_a, "cos"_a, "sin"_a, keywords, dtype);
  define(module, "rope_backward", call_rope<true>, "The gradient of `x`.", "dy"_a, "cos"_a, "sin"_a, keywords, dtype);
  define(module, "dropout", call_dropout,
         "y = kept ? x / (1 - probability) : 0, where each element is dropped with `probability`\n\n"
         "The same `seed` and `offset` drop the same elements, so a call on the gradient of y gives that of x.\n"
         "`mask`, an array of bool or uint8, receives 1 where one is kept.",
         "x"_a, "probability"_a, keywords, "seed"_a = 0, "offset"_a = 0, optional("mask"), dtype);
  define(module, "masked_dropout", call_masked_dropout,
         "y = mask ? x / (1 - probability) : 0, where `mask` broadcasts to `x`", "x"_a, "mask"_a, "probability"_a,
         keywords, dtype);
}

}  // namespace tenon::python
