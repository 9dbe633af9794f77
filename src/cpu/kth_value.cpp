#include "cpu/kth_value.hpp"

#include "cpu/kernels.hpp"
#include "cpu/kernels/kth_value.hpp"
#include "cpu/line_loop.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

void kth_value(const ConstView& x, int axis, int64_t k, const View& values, const View* indices,
               const Context& context) {
  const TileOperand operands[] = {{&x, Role::input}, {&values, Role::output}, {indices, Role::output, Type::i32}};
  const auto select = [&](const Lines& lines) {
    detail::Scratch scratch;
    kernels().kth_value.select(lines, k - 1, scratch.take<std::int32_t>(lines.length + kth_value_slack));
  };
  for_each_line(operands, {.axis = axis, .effort = 8}, select, context);
}

}  // namespace tenon::cpu
