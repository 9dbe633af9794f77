#pragma once

// Checks of one tensor against another.

#include <algorithm>

#include "handle.hpp"
#include "layouts.hpp"

namespace tenon::miopen {

/// Requires `tensor` to have the type and shape of `model`. Their strides may differ.
inline void require_alike(const Layout& model, const char* model_name, const Layout& tensor, const char* name) {
  require_type_of(model, model_name, tensor, name);
  require(tensor.shape() == model.shape(), name, "it is ", tensor.shape(), " but ", model_name, " is ", model.shape());
}

/// The view of such a tensor.
inline View view_like(const miopenHandle& handle, const Layout& model, const char* model_name,
                      miopenTensorDescriptor_t descriptor, const void* data, const char* name) {
  const View tensor = handle.view(descriptor, data, name);
  require_alike(model, model_name, tensor, name);
  return tensor;
}

/// `tensor` in `shape`, from which it may differ only in axes of size 1.
inline Layout layout_in_shape(const Layout& tensor, const Dims& shape, const char* name) {
  if (tensor.shape() == shape) return tensor;
  const auto without_ones = [](Dims sizes) { return Dims(sizes.begin(), std::remove(sizes.begin(), sizes.end(), 1)); };
  require(without_ones(shape) == without_ones(tensor.shape()), name, "it is ", tensor.shape(), " but must be ", shape);
  return *reshaped(tensor, shape);
}

inline View view_in_shape(const ConstView& tensor, const Dims& shape, const char* name) {
  return seen_as(tensor, layout_in_shape(tensor, shape, name));
}

inline void require_broadcast(const Layout& tensor, const char* name, const Layout& model, const char* model_name) {
  const auto stretches = [](std::int64_t size, std::int64_t wanted) { return size == wanted || size == 1; };
  require(std::ranges::equal(tensor.shape(), model.shape(), stretches), name, "it is ", tensor.shape(), " but ",
          model_name, " is ", model.shape(), "; each length must be the same, or 1");
}

inline void require_axis(std::int64_t axis, const char* name, const Layout& tensor, const char* tensor_name) {
  require(0 <= axis && axis < tensor.rank(), name, "it is ", axis, " but ", tensor_name, " is ", tensor.shape(),
          ", which has no such axis");
}

}  // namespace tenon::miopen
