#include "cpu/glu.hpp"

#include "cpu/kernels.hpp"
#include "cpu/kernels/glu.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {
namespace {

constexpr int sigmoid_effort = 2;

std::array<ConstView, 2> halves(const ConstView& whole, int axis, const Dims& half) {
  const Layout layout(whole.type(), half, whole.strides());
  const int64_t offset = half[axis] * whole.strides()[axis] * size_of(whole.type());
  return {{{whole.data(), layout}, {advance(whole.data(), offset), layout}}};
}

}  // namespace

void glu(const ConstView& x, int axis, const View& y, const Context& context) {
  if (y.count() == 0) return;
  const auto [a, b] = halves(x, axis, y.shape());
  const Type type = x.type() == y.type() ? x.type() : Type::f32;
  const TileOperand operands[] = {{&y, Role::output, type}, {&a, Role::input, type}, {&b, Role::input, type}};
  for_each_tile(y.shape(), operands, kernels().glu.forward(type), context, sigmoid_effort);
}

void glu_backward(const ConstView& x, int axis, const ConstView& dy, const View& dx, const Context& context) {
  if (dy.count() == 0) return;
  const auto [a, b] = halves(x, axis, dy.shape());
  const auto [da, db] = halves(dx, axis, dy.shape());
  const Type type = x.type() == dy.type() && x.type() == dx.type() ? x.type() : Type::f32;
  const TileOperand operands[] = {{&da, Role::output, type},
                                  {&db, Role::output, type},
                                  {&a, Role::input, type},
                                  {&b, Role::input, type},
                                  {&dy, Role::input, type}};
  for_each_tile(dy.shape(), operands, kernels().glu.backward(type), context, sigmoid_effort);
}

}  // namespace tenon::cpu
