// Draws follow row-major order, and the tensors may lie in any other. So a thread draws the mask of a box that is one
// run in that order, and the tile loop then applies it in the order of memory.

#include "cpu/dropout.hpp"

#include <algorithm>
#include <cmath>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/dropout.hpp"
#include "cpu/tile_loop.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// A box holds all the channels of most images, which channels-last tensors need to use whole cache lines.
constexpr int64_t most_box_elements = int64_t{1} << 20;
// Each thread gets at least this many slices, which keeps their shares even.
constexpr int64_t least_slices = 8;

enum Operand { x_operand, y_operand, mask_operand };

/// A walk in row-major order, cut into slices: each is one step of the cut axis, with the axes inside it whole.
class Slices {
 public:
  Slices(const LoopPlan& plan, int64_t most_elements) : plan_(plan) {
    while (cut_ + 1 < plan.rank && elements_ * plan.axes[cut_].size <= most_elements) {
      elements_ *= plan.axes[cut_++].size;
    }
  }

  int64_t count() const { return loop_count(plan_, cut_); }
  int64_t elements() const { return elements_; }

  /// How many slices from `first` on can form one box.
  int64_t reach(int64_t first) const {
    const int64_t size = plan_.axes[cut_].size;
    return min(size - first % size, most_box_elements / elements_);
  }

  View box(const ConstView& tensor, Operand operand, int64_t first, int64_t slices) const {
    Dims shape;
    Dims strides;
    for (int axis = cut_; axis >= 0; --axis) {
      shape.push_back(axis == cut_ ? slices : plan_.axes[axis].size);
      strides.push_back(plan_.axes[axis].strides[operand]);
    }
    const int64_t offset = LoopCursor(plan_, cut_, first).offset(operand);
    return {const_cast<void*>(advance(tensor.data(), offset * size_of(tensor.type()))),
            Layout(tensor.type(), shape, strides)};
  }

 private:
  LoopPlan plan_;
  int cut_ = 0;
  int64_t elements_ = 1;
};

}  // namespace

void masked_dropout(const ConstView& x, const ConstView& mask, double probability, const View& y,
                    const Context& context, int64_t footprint) {
  const Type type = x.type() == y.type() ? x.type() : Type::f32;
  const ConstView bytes(mask.data(), Layout(Type::u8, mask.shape(), mask.strides()));
  const TileOperand operands[] = {{&y, Role::output, type}, {&x, Role::input, type}, {&bytes, Role::input, Type::u8}};
  const auto apply = kernels().dropout.apply(type);
  const auto scale = static_cast<float>(probability < 1 ? 1 / (1 - probability) : 0);
  for_each_tile(
      y.shape(), operands, [&](const Tile& tile) { apply(tile, scale); }, context, 1, footprint);
}

void dropout(const ConstView& x, double probability, const View& y, const DropoutOptions& options) {
  if (x.count() == 0) return;
  const View* const mask = options.mask ? &*options.mask : nullptr;
  const MaskDraws draws{options.seed, options.offset, static_cast<std::int32_t>(std::round(probability * 0x1p31) - 1)};
  const int threads = threads_for(options.context, x.count() / 2);
  const Slices slices(plan_row_major(x.shape(), {&x, &y, mask}),
                      min(most_box_elements, threads > 1 ? x.count() / (threads * least_slices) : x.count()));
  const int64_t footprint = x.count() * (size_of(x.type()) + size_of(y.type()));
  const Context alone{.max_threads = 1};

  parallel_for(threads, slices.count(), [&](int64_t begin, int64_t end) {
    detail::Scratch scratch;
    auto* const kept =
        scratch.take<std::uint8_t>(min(most_box_elements, (end - begin) * slices.elements()) + 2 * draw_group);
    for (int64_t first = begin, count = 0; first < end; first += count) {
      count = min(end - first, slices.reach(first));
      const View from = slices.box(x, x_operand, first, count);
      const int64_t position = first * slices.elements();
      const int64_t lead = position % draw_group;
      kernels().dropout.draw(draws, position / draw_group, divide_up(lead + from.count(), draw_group), kept);

      const ConstView drawn(kept + lead, Layout(mask != nullptr ? mask->type() : Type::u8, from.shape()));
      masked_dropout(from, drawn, probability, slices.box(y, y_operand, first, count), alone, footprint);
      if (mask != nullptr) copy(drawn, slices.box(*mask, mask_operand, first, count), alone);
    }
  });
}

}  // namespace tenon::cpu
