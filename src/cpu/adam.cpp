#include "cpu/adam.hpp"

#include "cpu/kernels.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {

void adam(const ConstView& gradient, const AdamStep& step, const View& weights, const View& mean,
          const View& mean_square, const View* max_mean_square, const Context& context) {
  const TileOperand operands[] = {{&weights, Role::state},
                                  {&mean, Role::state},
                                  {&mean_square, Role::state},
                                  {&gradient, Role::input},
                                  {max_mean_square, Role::state}};
  const bool amsgrad = max_mean_square != nullptr;
  const auto update = amsgrad ? kernels().adam.update_with_maximum : kernels().adam.update;
  for_each_tile(
      weights.shape(), std::span(operands, amsgrad ? 5 : 4), [&](const Tile& tile) { update(tile, step); }, context);
}

}  // namespace tenon::cpu
