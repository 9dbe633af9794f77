#include "cpu/matrix_batch.hpp"

#include <algorithm>

namespace tenon::cpu {

Batch::Batch(const Dims& c) {
  for (int axis = 0; axis < c.size() - 2; ++axis) {
    if (c[axis] == 1) continue;
    sizes_[rank_] = c[axis];
    axes_from_end_[rank_++] = c.size() - axis;
    count_ *= c[axis];
  }
}

void Batch::add_mover(int slot, const Layout& tensor) {
  Mover& mover = movers_[movers_count_];
  mover.slot = slot;
  bool moves = false;
  for (int loop = 0; loop < rank_; ++loop) {
    const int axis = tensor.rank() - axes_from_end_[loop];
    mover.bytes[loop] = axis >= 0 && tensor.shape()[axis] > 1 ? tensor.strides()[axis] * size_of(tensor.type()) : 0;
    moves |= mover.bytes[loop] != 0;
  }
  if (moves) ++movers_count_;
}

int64_t Batch::bytes_of(int slot, int loop) const {
  for (int i = 0; i < movers_count_; ++i) {
    if (movers_[i].slot == slot) return movers_[i].bytes[loop];
  }
  return 0;
}

void Batch::merge_into_rows(MatrixProduct& product) {
  const auto of_b = [](int slot) { return slot == MatrixProduct::b_slot || slot == MatrixProduct::b_zero_slot; };
  for (; rank_ > 0; --rank_) {
    const int loop = rank_ - 1;
    // The zero point of `a` may not vary along both of its axes.
    if (product.a_zero.column != 0 && bytes_of(MatrixProduct::a_zero_slot, loop) != 0) return;
    for (int slot = 0; slot < product.slots(); ++slot) {
      const AnyMatrix& matrix = product[slot];
      const int64_t continuing = of_b(slot) ? 0 : matrix.row * product.rows * size_of(matrix.type);
      if ((of_b(slot) || product.rows > 1) && bytes_of(slot, loop) != continuing) return;
    }
    for (int slot = 0; product.rows == 1 && slot < product.slots(); ++slot) {
      if (!of_b(slot)) product[slot].row = bytes_of(slot, loop) / size_of(product[slot].type);
    }
    product.rows *= sizes_[loop];
    count_ /= sizes_[loop];
  }
}

void Batch::hold_factors() {
  const auto of_factor = [](const Mover& mover) {
    return mover.slot < MatrixProduct::first_addend && mover.slot != MatrixProduct::c_slot;
  };
  movers_count_ = static_cast<int>(std::remove_if(movers_, movers_ + movers_count_, of_factor) - movers_);
}

void Batch::transpose() {
  using Slot = MatrixProduct::Slot;
  constexpr int exchanged[] = {Slot::b_slot, Slot::a_slot, Slot::c_slot, Slot::b_zero_slot, Slot::a_zero_slot};
  for (int i = 0; i < movers_count_; ++i) {
    if (int& slot = movers_[i].slot; slot < Slot::first_addend) slot = exchanged[slot];
  }
}

Batch::Cursor::Cursor(const Batch& batch, MatrixProduct& product, int64_t item) : batch_(batch) {
  for (int i = 0; i < batch.movers_count_; ++i) pointers_[i] = &product[batch.movers_[i].slot].data;
  for (int loop = batch.rank_ - 1; loop >= 0; --loop) {
    positions_[loop] = 0;
    if (item == 0) continue;
    move(loop, item % batch.sizes_[loop]);
    item /= batch.sizes_[loop];
  }
}

Repeats Batch::Cursor::find_repeats(int64_t most) const {
  const int loop = batch_.rank_ - 1;
  int64_t bytes[MatrixProduct::c_slot + 1] = {};
  for (int i = 0; i < batch_.movers_count_; ++i) {
    const Mover& mover = batch_.movers_[i];
    if (mover.bytes[loop] == 0) continue;
    if (mover.slot > MatrixProduct::c_slot) return {};
    bytes[mover.slot] = mover.bytes[loop];
  }
  return {.count = min(most, batch_.sizes_[loop] - positions_[loop]),
          .a = bytes[MatrixProduct::a_slot],
          .b = bytes[MatrixProduct::b_slot],
          .c = bytes[MatrixProduct::c_slot]};
}

}  // namespace tenon::cpu
