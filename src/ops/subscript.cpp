#include "ops/subscript.hpp"

#include "tenon/detail/fail.hpp"

namespace tenon {
namespace {

using detail::require;

/// How many axes of the table an entry other than the ellipsis addresses.
int axes_of(const Index::Value& entry) {
  if (const auto* tensor = std::get_if<ConstView>(&entry)) return tensor->type() == Type::boolean ? tensor->rank() : 1;
  return std::holds_alternative<int64_t>(entry) || std::holds_alternative<Slice>(entry) ? 1 : 0;
}

/// How many axes of the table are left for the ellipsis.
int spare_axes(const char* name, const Dims& shape, const Subscript& subscript) {
  int64_t addressed = 0;
  int64_t ellipses = 0;
  for (const Index& entry : subscript) {
    addressed += axes_of(entry.value());
    ellipses += std::holds_alternative<Ellipsis>(entry.value()) ? 1 : 0;
  }
  require(ellipses <= 1, name, "the subscript has ", ellipses, " ellipses; it may have one");
  require(addressed <= shape.size(), name, "the subscript addresses ", addressed, " axes but the indexed tensor is ",
          shape);
  return shape.size() - static_cast<int>(addressed);
}

}  // namespace

Dims broadcast_indices(const char* name, const Dims& block, const Dims& shape) {
  const bool block_is_longer = block.size() >= shape.size();
  Dims result = block_is_longer ? block : shape;
  const Dims& shorter = block_is_longer ? shape : block;
  for (int axis = 0; axis < shorter.size(); ++axis) {
    int64_t& size = result[result.size() - shorter.size() + axis];
    if (size == 1) size = shorter[axis];
    require(shorter[axis] == size || shorter[axis] == 1, name, "indices of shapes ", block, " and ", shape,
            " do not broadcast together");
  }
  return result;
}

Selection::Selection(const char* name, const Layout& table) : name_(name), table_(table) {}

Selection::Selection(const char* name, const Layout& table, const Subscript& subscript) : Selection(name, table) {
  const int spare = spare_axes(name, table.shape(), subscript);
  int axis = 0;
  for (const Index& index : subscript) {
    const Index::Value& entry = index.value();
    if (const auto* tensor = std::get_if<ConstView>(&entry)) {
      // The block stands where its tensors stood, or first if a row's axis parts them. A scalar index counts as an
      // integer does: not at all.
      const bool first = block_.empty();
      if (tensor->type() == Type::boolean) {
        add_mask(*tensor, axis);
      } else {
        add_indices(*tensor, axis, table.shape()[axis]);
      }
      if (tensor->rank() > 0 || tensor->type() == Type::boolean) {
        block_place_ = first || block_place_ == row_shape_.size() ? row_shape_.size() : 0;
      }
    } else if (const auto* integer = std::get_if<int64_t>(&entry)) {
      add_integer(*integer, axis);
    } else if (const auto* slice = std::get_if<Slice>(&entry)) {
      add_slice(*slice, axis);
    } else if (std::holds_alternative<NewAxis>(entry)) {
      add_row_axis(1, 0);
    } else {
      for (int i = 0; i < spare; ++i) keep(axis++);
    }
    axis += axes_of(entry);
  }
  while (axis < table.rank()) keep(axis++);
}

void Selection::add_row_axis(int64_t size, int64_t stride) {
  require(row_shape_.size() < max_rank, name_, "the result would have more than ", max_rank, " axes");
  row_shape_.push_back(size);
  row_strides_.push_back(stride);
}

void Selection::add_integer(int64_t index, int axis) {
  const int64_t length = table_.shape()[axis];
  if (index < -length || index >= length) {
    detail::fail(ErrorKind::index_out_of_range, name_, "index ", index, " is out of range for axis ", axis,
                 " of length ", length);
  }
  offset_ += (index < 0 ? index + length : index) * stride(axis);
}

void Selection::add_slice(const Slice& slice, int axis) {
  require(slice.step > 0, name_, "the slice of axis ", axis, " has step ", slice.step, "; it must be positive");
  const int64_t length = table_.shape()[axis];
  const auto clamped = [&](int64_t bound) { return bound < 0 ? max(bound + length, 0) : min(bound, length); };
  const int64_t start = clamped(slice.start.value_or(0));
  const int64_t stop = clamped(slice.stop.value_or(length));
  const int64_t size = stop > start ? (stop - start - 1) / slice.step + 1 : 0;
  if (size > 0) offset_ += start * stride(axis);
  add_row_axis(size, size > 1 ? slice.step * stride(axis) : 0);
}

void Selection::add_indices(const ConstView& indices, int axis, int64_t length) {
  require(indices.type() == Type::i32 || indices.type() == Type::i64, name_, "the indices of axis ", axis, " are ",
          indices.type(), "; they must be i32 or i64, or a boolean mask");
  add_entry({&indices, axis, length}, indices.shape());
}

void Selection::add_mask(const ConstView& mask, int axis) {
  const int64_t* const sizes = table_.shape().begin() + axis;
  const Dims covered(sizes, sizes + mask.rank());
  require(mask.shape() == covered, name_, "the mask at axis ", axis, " is ", mask.shape(), " but covers ", covered,
          " of ", table_.shape(), "; they must match");
  has_masks_ = true;
  add_entry({&mask, axis, 0}, {1});
}

void Selection::add_entry(const Entry& entry, const Dims& shape) {
  require(entry_count_ < max_rank, name_, "the subscript has more than ", max_rank, " tensors");
  entries_[entry_count_++] = entry;
  block_ = broadcast_indices(name_, block_, shape);
}

void Selection::set_mask_count(int64_t count) {
  int64_t& last = block_[block_.size() - 1];
  if (last != 1) return;
  last = count;
  masks_set_last_axis_ = true;
}

Dims Selection::result_shape() const {
  require(row_shape_.size() + block_.size() <= max_rank, name_, "the result would have more than ", max_rank, " axes");
  Dims shape(row_shape_.begin(), row_shape_.begin() + block_place_);
  for (const int64_t size : block_) shape.push_back(size);
  for (int axis = block_place_; axis < row_shape_.size(); ++axis) shape.push_back(row_shape_[axis]);
  return shape;
}

}  // namespace tenon
