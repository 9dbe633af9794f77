#include "cpu/adam.hpp"

#include "cpu/kernels.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {

void adam(const ConstView& gradient, const AdamStep& step, const View& weights, const View& mean,
          const View& mean_square, const View* max_mean_square, const Context& context) {
  const bool amsgrad = max_mean_square != nullptr;
  const Type type = bf16_or_f32(gradient, weights, mean, mean_square, amsgrad ? *max_mean_square : mean_square);
  const TileOperand operands[] = {{&weights, Role::state, type},
                                  {&mean, Role::state, type},
                                  {&mean_square, Role::state, type},
                                  {&gradient, Role::input, type},
                                  {max_mean_square, Role::state, type}};
  const auto update = kernels().adam.find(type, amsgrad);
  for_each_tile(
      weights.shape(), std::span(operands, amsgrad ? 5 : 4), [&](const Tile& tile) { update(tile, step); }, context);
}

}  // namespace tenon::cpu
