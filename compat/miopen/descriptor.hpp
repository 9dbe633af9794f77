#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "guarded.hpp"
#include "miopen/api/tensor.h"
#include "tenon/view.hpp"

/// Unlike a `tenon::Layout` it may have any rank, an 8-bit float type or vectors of channels.
struct miopenTensorDescriptor {
  miopenDataType_t type = miopenFloat;
  std::vector<std::int64_t> lengths;
  std::vector<std::int64_t> strides;
  std::optional<miopenTensorLayout_t> layout;  // Only if it was set by name.
  std::int64_t vector_length = 1;
  std::int64_t count = 0;
  std::int64_t element_space = 0;
};

namespace tenon::miopen {

/// The layout of the tensor `name`, for an operator.
Layout layout_of(miopenTensorDescriptor_t descriptor, const char* name);

/// Makes `descriptor` that of a tensor which is packed in row-major order.
void describe(miopenTensorDescriptor_t descriptor, miopenDataType_t type, const Dims& shape);

inline void require_type_of(const Layout& model, const char* model_name, const Layout& tensor, const char* name) {
  require(tensor.type() == model.type(), name, "it is ", tensor.type(), " but ", model_name, " is ", model.type());
}

}  // namespace tenon::miopen
