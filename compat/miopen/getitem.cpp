#include "tenon/detail/getitem.hpp"

#include <algorithm>

#include "handle.hpp"
#include "miopen/api/getitem.h"

namespace tenon::miopen {
namespace {

using std::int64_t;

std::vector<Layout> index_layouts(uint32_t count, const miopenTensorDescriptor_t* descriptors) {
  require(count <= max_rank, "indexCount", count, " is over the limit of ", max_rank);
  require(count == 0 || descriptors != nullptr, "indexDescs", "it is null");
  std::vector<Layout> layouts;
  layouts.reserve(count);
  for (miopenTensorDescriptor_t descriptor : std::span(descriptors, count)) {
    const Type type = layouts.emplace_back(layout_of(descriptor, "an index")).type();
    require(type == layouts[0].type() && (type == Type::i32 || type == Type::i64), "indexDescs", "one is ", type,
            "; they must be all i32 or all i64");
  }
  return layouts;
}

/// Coordinate u of the sliced axis is coordinate base + step * u of the whole.
class SlicedAxis {
 public:
  explicit SlicedAxis(int64_t whole = 0) : whole_(whole), length_(whole) {}

  void slice(int64_t start, int64_t end, int64_t step) {
    const auto clamped = [&](int64_t bound) {
      return std::clamp<int64_t>(bound < 0 ? bound + length_ : bound, 0, length_);
    };
    start = clamped(start);
    length_ = (std::max(clamped(end), start) - start + step - 1) / step;
    shift(start);
    step_ = times_step(step);
  }

  void shift(int64_t coordinates) { base_ = std::min(base_ + times_step(coordinates), whole_); }

  int64_t base() const { return base_; }
  int64_t step() const { return step_; }
  /// How many coordinates fall inside the whole. A slice's end does not limit them.
  int64_t room() const { return (whole_ - base_ + step_ - 1) / step_; }

 private:
  // Any distance past the end is as good as the next, so none overflows.
  int64_t times_step(int64_t count) const {
    return static_cast<int64_t>(std::min<__int128_t>(__int128_t{step_} * count, whole_));
  }

  int64_t whole_;
  int64_t length_;
  int64_t base_ = 0;
  int64_t step_ = 1;
};

/// dx, and how a call's slices, offset and `dims` address it.
class Target {
 public:
  Target(const View& dx, std::span<const int32_t> dims, std::span<const int32_t> slices, int64_t offset) : dx_(dx) {
    const int rank = dx.rank();
    for (int axis = 0; axis < rank; ++axis) axes_[axis] = SlicedAxis(dx.shape()[axis]);
    for (; !slices.empty(); slices = slices.subspan(4)) {
      require(0 <= slices[0] && slices[0] < rank && slices[3] >= 1, "slices", "one has axis ", slices[0], " and step ",
              slices[3], "; the axis must be one of dx's ", rank, ", and the step positive");
      axes_[slices[0]].slice(slices[1], slices[2], slices[3]);
    }
    axes_[0].shift(offset);
    for (const int32_t dim : dims) {
      const int axis = dim < 0 ? dim + rank : dim;
      require(0 <= axis && axis < rank && !is_indexed(axis), "dims", dim, " is repeated, or is not one of dx's ", rank,
              " axes");
      indexed_.push_back(axis);
    }
  }

  int indexed_axis(int index) const { return static_cast<int>(indexed_[index]); }

  /// `dy` with the block first. `block` is the shape of the indices.
  View block_first(const View& dy, const Dims& block) const {
    const int others = dx_.rank() - indexed_.size();
    const bool full = block.size() > 1 && dy.rank() == others + block.size();
    const int block_rank = full ? block.size() : std::min(indexed_.size(), 1);
    const int rank = others + block_rank;
    for (int axis = rank; axis < dy.rank(); ++axis) {
      require(dy.shape()[axis] == 1, "dy", "it is ", dy.shape(), " but the subscript gives ", rank, " axes");
    }

    Dims shape;
    Dims strides;
    for (int axis = 0; axis < rank; ++axis) {
      shape.push_back(axis < dy.rank() ? dy.shape()[axis] : 1);
      strides.push_back(axis < dy.rank() ? dy.strides()[axis] : 1);
    }
    const int place = block_place();
    for (Dims* dims : {&shape, &strides})
      std::rotate(dims->begin(), dims->begin() + place, dims->begin() + place + block_rank);
    return {dy.data(), Layout(dy.type(), shape, strides), dy.device()};
  }

  /// The part of dx that can be reached by indices and by the rows of `dy`, whose block is first.
  View window(const Layout& dy) const {
    Dims shape;
    Dims strides;
    int64_t first = 0;
    int dy_axis = dy.rank() - (dx_.rank() - indexed_.size());
    for (int axis = 0; axis < dx_.rank(); ++axis) {
      const SlicedAxis& sliced = axes_[axis];
      const int64_t size = is_indexed(axis) ? sliced.room() : dy.shape()[dy_axis++];
      require(size <= sliced.room(), "dy", "it needs ", size, " elements along axis ", axis, " of dx (", dx_.shape(),
              "), where the slices and the offset leave ", sliced.room());
      shape.push_back(size);
      strides.push_back(size > 1 ? sliced.step() * dx_.strides()[axis] : 0);
      if (size > 0) first += sliced.base() * dx_.strides()[axis];
    }
    return {static_cast<char*>(dx_.data()) + first * size_of(dx_.type()), Layout(dx_.type(), shape, strides),
            dx_.device()};
  }

 private:
  bool is_indexed(int axis) const { return std::ranges::count(indexed_, axis) > 0; }

  // Where the indexed axes were if they are consecutive, and otherwise first.
  int block_place() const {
    if (indexed_.empty()) return 0;
    const auto [lowest, highest] = std::ranges::minmax(indexed_);
    return highest - lowest < indexed_.size() ? static_cast<int>(lowest) : 0;
  }

  const View& dx_;
  SlicedAxis axes_[max_rank];
  Dims indexed_;
};

}  // namespace
}  // namespace tenon::miopen

using namespace tenon;
using namespace tenon::miopen;

miopenStatus_t miopenGetGetitemWorkspaceSize(miopenHandle_t handle, uint32_t indexCount,
                                             const miopenTensorDescriptor_t* indexDescs, size_t* sizeInBytes) {
  return guarded([&] {
    required(handle, "handle");
    const std::vector<Layout> indices = index_layouts(indexCount, indexDescs);
    const Type type = indices.empty() ? Type::i32 : indices[0].type();
    const size_t positions = Layout(type, detail::index_block(indices)).count();
    required(sizeInBytes, "sizeInBytes") = indexCount * (positions + 1) * size_of(type);
  });
}

miopenStatus_t miopenGetitemBackward(miopenHandle_t handle, void* /*workspace*/, size_t /*workspaceSizeInBytes*/,
                                     miopenTensorDescriptor_t dyDesc, const void* dy, uint32_t indexCount,
                                     const miopenTensorDescriptor_t* indexDescs, const void* const* indexs,
                                     miopenTensorDescriptor_t dxDesc, void* dx, miopenTensorDescriptor_t errorDesc,
                                     void* error, uint32_t dimCount, const int32_t* dims, uint32_t sliceCount,
                                     const int32_t* slices, uint32_t offset) {
  return guarded([&] {
    const View source = required(handle, "handle").view(dyDesc, dy, "dy");
    const View table = handle->view(dxDesc, dx, "dx");
    detail::require_support(source.type() == table.type(), "dy", "it is ", source.type(), " but dx is ", table.type());
    require_real(table.type(), "dx");
    require(dimCount == indexCount, "dimCount", "it is ", dimCount, " but indexCount is ", indexCount);
    require(indexCount == 0 || dims != nullptr, "dims", "it is null");
    require(indexCount == 0 || indexs != nullptr, "indexs", "it is null");
    require(sliceCount == 0 || slices != nullptr, "slices", "it is null");
    const std::vector<Layout> layouts = index_layouts(indexCount, indexDescs);
    const Target target(table, {dims, dimCount}, {slices, size_t{4} * sliceCount}, offset);

    std::vector<detail::AxisIndex> indices;
    indices.reserve(indexCount);
    for (int i = 0; i < std::ssize(layouts); ++i) {
      const int axis = target.indexed_axis(i);
      indices.push_back({handle->view(layouts[i], indexs[i], "an index"), axis, table.shape()[axis]});
    }

    // With nowhere to report them, bad indices are skipped all the same. A GPU does so by itself.
    std::int32_t unreported[max_rank];
    std::optional<View> errors;
    if (handle->device == Device::cpu()) errors = View(unreported, {indexCount});
    if (error != nullptr && indexCount > 0) {
      const Layout flags = layout_of(errorDesc, "error");
      require(flags.count() >= indexCount, "error", "it is ", flags.shape(), " but indexCount is ", indexCount);
      errors = handle->view(Layout(flags.type(), {indexCount}), error, "error");
    }

    const View rows = target.block_first(source, detail::index_block(layouts));
    handle->run([&](const Context& context) {
      detail::getitem_backward_on_axes(rows, indices, target.window(rows), {context, /*accumulate=*/true, errors});
    });
  });
}
