#include "cpu/rope.hpp"

#include "cpu/kernels.hpp"
#include "cpu/kernels/rope.hpp"
#include "cpu/line_loop.hpp"

namespace tenon::cpu {

void rope(const ConstView& x, const ConstView& cos, const ConstView& sin, const View& y, bool backward,
          const Context& context) {
  const Type data = x.type() == y.type() ? x.type() : Type::f32;
  const Type tables = cos.type() == data && sin.type() == data ? data : Type::f32;
  const TileOperand operands[] = {
      {&y, Role::output, data}, {&x, Role::input, data}, {&cos, Role::input, tables}, {&sin, Role::input, tables}};
  const RopeKernels::Kernel rotate = kernels().rope.find(data, tables);
  for_each_line(
      operands, {.axis = y.rank() - 1, .divisible = true}, [&](const Lines& lines) { rotate(lines, backward); },
      context);
}

}  // namespace tenon::cpu
