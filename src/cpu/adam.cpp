#include "cpu/adam.hpp"

#include "cpu/kernels.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {

void adam(const ConstView& gradient, const AdamStep& step, const View& weights, const View& mean,
          const View& mean_square, const Context& context) {
  const TileOperand operands[] = {
      {&weights, Role::state}, {&mean, Role::state}, {&mean_square, Role::state}, {&gradient, Role::input}};
  const auto update = kernels().adam.update;
  for_each_tile(
      weights.shape(), operands, [&](const Tile& tile) { update(tile, step); }, context);
}

}  // namespace tenon::cpu
