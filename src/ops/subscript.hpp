#pragma once

#include <span>

#include "core/math.hpp"
#include "tenon/getitem.hpp"

namespace tenon {

/// What a subscript selects from a table, as far as shapes and strides tell.
class Selection {
 public:
  /// An index tensor or a mask, and the first axis of the table that it addresses.
  struct Entry {
    const ConstView* tensor;
    int axis;
    int64_t length;  ///< What a negative index counts back from.
  };

  /// Selects nothing yet. `name` is the operator's, for errors.
  Selection(const char* name, const Layout& table);
  /// Applies a subscript, which must outlive this object.
  Selection(const char* name, const Layout& table, const Subscript& subscript);

  /// Gives every row the whole of `axis`.
  void keep(int axis) { add_row_axis(table_.shape()[axis], stride(axis)); }
  void add_indices(const ConstView& indices, int axis, int64_t length);

  /// Gives the block's last axis this length, unless an index tensor has already given it one.
  void set_mask_count(int64_t count);

  const char* name() const { return name_; }
  const Layout& table() const { return table_; }
  /// The table's stride along `axis`; 0 where no step can be taken.
  int64_t stride(int axis) const { return table_.shape()[axis] > 1 && table_.count() > 0 ? table_.strides()[axis] : 0; }

  std::span<const Entry> entries() const { return {entries_, entries_ + entry_count_}; }
  bool has_masks() const { return has_masks_; }
  bool masks_set_last_axis() const { return masks_set_last_axis_; }

  /// Where slices and integers put the first row, in elements.
  int64_t offset() const { return offset_; }
  Layout row() const { return {table_.type(), row_shape_, row_strides_}; }
  const Dims& block() const { return block_; }
  /// How many of a row's axes precede the block in the result.
  int block_place() const { return block_place_; }
  Dims result_shape() const;

 private:
  void add_row_axis(int64_t size, int64_t stride);
  void add_integer(int64_t index, int axis);
  void add_slice(const Slice& slice, int axis);
  void add_mask(const ConstView& mask, int axis);
  void add_entry(const Entry& entry, const Dims& shape);

  const char* name_;
  const Layout& table_;
  int64_t offset_ = 0;
  Dims row_shape_;
  Dims row_strides_;
  Dims block_;
  int block_place_ = 0;
  bool has_masks_ = false;
  bool masks_set_last_axis_ = false;
  int entry_count_ = 0;
  Entry entries_[max_rank];
};

/// The shape that the index tensors seen so far, and one more of `shape`, broadcast to.
Dims broadcast_indices(const char* name, const Dims& block, const Dims& shape);

}  // namespace tenon
