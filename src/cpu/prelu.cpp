#include "cpu/prelu.hpp"

#include "cpu/kernels.hpp"
#include "cpu/kernels/prelu.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {

void prelu(const ConstView& x, const ConstView& alpha, const View& y, const Context& context) {
  const Type type = x.type() == y.type() ? x.type() : Type::f32;
  const TileOperand operands[] = {{&y, Role::output, type}, {&x, Role::input, type}, {&alpha, Role::parameter}};
  for_each_tile(x.shape(), operands, kernels().prelu.forward(type), context);
}

void prelu_backward(const ConstView& x, const ConstView& alpha, const ConstView& dy, const View* dx, const View* dalpha,
                    bool accumulate, const Context& context) {
  if (dx == nullptr && dalpha == nullptr) return;
  const bool gradients_agree = dx == nullptr || dx->type() == dy.type();
  const Type type = gradients_agree && (dy.type() == x.type() || dy.type() == Type::i32) ? dy.type() : Type::f32;
  const TileOperand operands[] = {
      {dx, Role::output, type},
      {&dy, Role::input, type},
      {&x, Role::input, type == Type::i32 ? Type::f32 : type},
      {&alpha, Role::parameter},
      {.view = dalpha, .role = Role::sum, .accumulate = accumulate},
  };
  for_each_tile(x.shape(), operands, kernels().prelu.backward(type), context);
}

}  // namespace tenon::cpu
