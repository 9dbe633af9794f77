#include "reference/gates.hpp"

#include "checks/rounding.hpp"
#include "framework/property.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/glu.hpp"
#include "tenon/rope.hpp"

namespace tenon::test {
namespace {

/// A shape of any rank whose `axis` is even.
Dims paired_shape(Draw& draw, int& axis, bool last) {
  Dims shape = draw.shape(1, 4, 3000);
  axis = last ? shape.size() - 1 : static_cast<int>(draw.integer(0, shape.size() - 1));
  shape[axis] *= 2;
  return shape;
}

TEST(Glu, MatchesTheReferenceOnAnyAxisLayoutsAndTypes) {
  check_property(100, [](Draw& draw) {
    int axis = 0;
    const Dims shape = paired_shape(draw, axis, false);
    const Dims half = glu_shape(shape, axis);
    RealDraw real(draw);
    const Input x = real.input(shape), dy = real.input(half);
    const bool in_place = draw.flag();
    const Output y = {real.layout(half)}, dx = in_place ? Output{x.layout, x.values} : Output{real.layout(shape)};
    const auto found = run_checked({x, dy}, {y, dx}, [&](const Views& in, const Views& out) {
      glu(in[0], out[0], {.axis = axis});
      glu_backward(in_place ? out[1] : in[0], in[1], out[1], {.axis = axis - shape.size()});
    });
    const auto wanted = reference::glu(x.values, dy.values, axis);
    require_rounded("y", found[0], wanted.y, y.layout.type(), 1e-6);
    require_rounded("dx", found[1], wanted.dx, dx.layout.type(), 1e-6);
  });
}

TEST(Rope, MatchesTheReferenceOnAnyBroadcastLayoutsAndTypes) {
  check_property(150, [](Draw& draw) {
    int axis = 0;
    const Dims shape = paired_shape(draw, axis, true);
    Dims table = draw.broadcast_from(shape);
    table[axis] = shape[axis];
    table = {table.begin() + draw.integer(0, axis), table.end()};
    RealDraw real(draw);
    const Input x = real.input(shape), cos = real.input(table), sin = real.input(table), dy = real.input(shape);
    const Output y = {real.layout(shape)}, dx = {dy.layout, dy.values};
    const auto found = run_checked({x, cos, sin}, {y, dx}, [&](const Views& in, const Views& out) {
      rope(in[0], in[1], in[2], out[0]);
      rope_backward(out[1], in[1], in[2], out[1]);
    });
    const auto wanted = reference::rope(x.values, cos.values, sin.values, dy.values);
    require_rounded("y", found[0], wanted.y, y.layout.type(), 2e-7, 2e-7);
    require_rounded("dx", found[1], wanted.dx, dx.layout.type(), 2e-7, 2e-7);
  });
}

TEST(GluAndRope, TakeEmptyTensorsAndRefuseWithTheReason) {
  const GuardedTensor even({Type::f32, {3, 4}}), odd({Type::f32, {3, 3}}), column({Type::f32, {3, 1}});
  const View empty(nullptr, Layout(Type::f32, {3, 0}));
  EXPECT_NO_THROW(glu(empty, empty));
  EXPECT_NO_THROW(rope(empty, empty, empty, empty));
  EXPECT_TRUE(refuses([&] { glu(odd.view(), column); }, "glu: x is 3x3; the size of axis 1 must be even"));
  EXPECT_TRUE(refuses([&] { glu(even.view(), column); }, "it must be 3x2"));
  EXPECT_TRUE(refuses([&] { rope(odd.view(), odd.view(), odd.view(), odd); }, "its last axis must be even"));
  EXPECT_TRUE(refuses([&] { rope(even.view(), column.view(), column.view(), even); }, "with the last axis whole"));
}

}  // namespace
}  // namespace tenon::test
