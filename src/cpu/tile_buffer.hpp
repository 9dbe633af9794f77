#pragma once

#include "cpu/tiling.hpp"

namespace tenon::cpu {

/// One thread's stand-in for an operand that the kernel cannot use where it lies.
///
/// It holds a tile densely and in the kernel's type: one value a row if the operand is uniform, and one row if all are
/// the same. An `offset` is that of a tile's first element in the operand.
class TileBuffer {
 public:
  /// The floats that `memory` must hold: the tile, and for a sum its totals and the values that they add to.
  static constexpr int64_t room = 3 * buffer_elements;

  TileBuffer(const Tiling& tiling, const TileOperand& operand, int index, float* memory);

  int64_t row_bytes() const { return row_bytes_; }

  /// Fetches a tile of the operand, unless it is still here.
  void read(int64_t offset, TileReach reach);
  void write(int64_t offset, TileReach reach) const;

  // A sum is cleared, collects the terms of some tiles of one group, and is folded into `total_count()` totals.

  void clear() const;
  int64_t total_count() const { return total_count_; }
  float* fold() const;
  /// Spoils `totals`, which has room for twice their number.
  void write_totals(float* totals, int64_t offset, TileReach reach) const;

 private:
  /// The places that a box may be copied between.
  enum Place { tensor, buffer, folded, places };

  struct Axis {
    int64_t size;
    int64_t strides[places];
    bool summed;
  };

  void copy(Place from, const void* src, Place to, void* dst, TileReach reach) const;
  void* in_tensor(int64_t offset) const;

  const TileOperand& operand_;
  float* memory_;
  int rank_;
  Axis axes_[max_rank];
  int64_t count_ = 1;
  int64_t total_count_ = 1;
  int64_t row_bytes_;
  bool in_folding_order_ = true;

  int64_t held_offset_ = 0;
  TileReach held_reach_ = {};
};

}  // namespace tenon::cpu
