#include "cpu/tile_buffer.hpp"

#include <algorithm>

#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {

TileBuffer::TileBuffer(const Tiling& tiling, const TileOperand& operand, int index, float* memory)
    : operand_(operand), memory_(memory), rank_(tiling.cut_axis() + 2) {
  const bool uniform = tiling.uniform() && (operand.role == Role::parameter || operand.role == Role::sum);
  const bool one_row = tiling.row_stride(index) == 0;
  const int cut = tiling.cut_axis();
  for (int axis = 0; axis < rank_; ++axis) {
    int64_t size = tiling.axis(axis).size;
    if (axis == cut) size = one_row ? tiling.row_steps() : tiling.reach().cut;
    if (axis <= cut && uniform) size = 1;
    if (axis > cut) size = one_row ? 1 : tiling.reach().outer;
    const int64_t stride = tiling.axis(axis).strides[index];
    axes_[axis] = {size, {stride, count_, 0}, operand.role == Role::sum && stride == 0};
    count_ *= size;
  }
  const int64_t columns = uniform ? 1 : tiling.columns();
  row_bytes_ = one_row ? 0 : columns * size_of(operand.type);

  // For folding, the summed axes go outermost.
  int64_t stride = 1;
  for (const bool summed : {false, true}) {
    total_count_ = stride;
    for (Axis& axis : std::span(axes_, rank_)) {
      if (axis.summed != summed) continue;
      axis.strides[folded] = stride;
      in_folding_order_ &= axis.size == 1 || axis.strides[buffer] == stride;
      stride *= axis.size;
    }
  }
}

void* TileBuffer::in_tensor(int64_t offset) const {
  return const_cast<void*>(advance(operand_.view->data(), offset * size_of(operand_.view->type())));
}

void TileBuffer::copy(Place from, const void* src, Place to, void* dst, TileReach reach) const {
  const bool totals_only = from == tensor || to == tensor;
  LoopAxis box[max_rank];
  for (int i = 0; i < rank_; ++i) {
    const Axis& axis = axes_[i];
    box[i] = {axis.summed && totals_only ? 1 : axis.size, {axis.strides[to], axis.strides[from]}};
  }
  box[rank_ - 2].size = min(box[rank_ - 2].size, reach.cut);
  box[rank_ - 1].size = min(box[rank_ - 1].size, reach.outer);
  const auto type_at = [&](Place place) { return place == tensor ? operand_.view->type() : operand_.type; };
  PlaneCopier(type_at(from), type_at(to))(std::span(box, rank_), src, dst);
}

void TileBuffer::read(int64_t offset, TileReach reach) {
  reach = {min(reach.cut, axes_[rank_ - 2].size), min(reach.outer, axes_[rank_ - 1].size)};
  if (offset == held_offset_ && reach == held_reach_) return;
  copy(tensor, in_tensor(offset), buffer, memory_, reach);
  held_offset_ = offset;
  held_reach_ = reach;
}

void TileBuffer::write(int64_t offset, TileReach reach) const {
  copy(buffer, memory_, tensor, in_tensor(offset), reach);
}

void TileBuffer::clear() const { std::fill_n(memory_, count_, 0.0F); }

float* TileBuffer::fold() const {
  float* const totals = in_folding_order_ ? memory_ : memory_ + buffer_elements;
  if (!in_folding_order_) copy(buffer, memory_, folded, totals, {INT64_MAX, INT64_MAX});
  kernels().tile.fold(totals, count_ / total_count_, total_count_);
  return totals;
}

void TileBuffer::write_totals(float* totals, int64_t offset, TileReach reach) const {
  if (operand_.accumulate) {
    std::fill_n(totals + total_count_, total_count_, 0.0F);
    copy(tensor, in_tensor(offset), folded, totals + total_count_, reach);
    kernels().tile.fold(totals, 2, total_count_);
  }
  copy(folded, totals, tensor, in_tensor(offset), reach);
}

}  // namespace tenon::cpu
