#pragma once

#include "handle.hpp"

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

}  // namespace tenon::miopen
