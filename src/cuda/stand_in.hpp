#pragma once

#include "cuda/operators.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cuda {

/// What is used for a tensor: the tensor itself, or scratch of another layout.
class StandIn {
 public:
  explicit StandIn(const ConstView& tensor)
      : tensor_(const_cast<void*>(tensor.data()), tensor, tensor.device()), view_(tensor_) {}

  /// `tensor` broadcasts to `layout`, whose strides are not negative.
  StandIn(const ConstView& tensor, const Layout& layout, detail::DeviceScratch& scratch) : StandIn(tensor) {
    view_ = View(scratch.take<char>(span_of(layout) * size_of(layout.type())), layout, tensor.device());
  }

  /// The elements from the first to the last, for strides that are not negative.
  static int64_t span_of(const Layout& layout) {
    int64_t span = 1;
    for (int axis = 0; axis < layout.rank(); ++axis) span += (layout.shape()[axis] - 1) * layout.strides()[axis];
    return span;
  }

  const View& view() const { return view_; }

  void load(const Context& context) const {
    if (view_.data() != tensor_.data()) copy(tensor_, view_, context);
  }
  void store(const Context& context) const {
    if (view_.data() != tensor_.data()) copy(view_, tensor_, context);
  }

 private:
  View tensor_;
  View view_;
};

}  // namespace tenon::cuda
