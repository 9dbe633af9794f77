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

  bool operator==(const miopenTensorDescriptor& other) const = default;
};

namespace tenon::miopen {

/// A tensor as an entry point receives it.
struct Operand {
  miopenTensorDescriptor_t descriptor;
  const void* data;
  const char* name;
};

/// The layout of the tensor `name`, for an operator.
Layout layout_of(const miopenTensorDescriptor* descriptor, const char* name);

/// The engine's type. It refuses 8-bit floats.
Type operator_type(const miopenDataType_t& type, const char* name);

/// What the setters would make. Null strides are those of row-major order.
miopenTensorDescriptor checked_descriptor(miopenDataType_t type, int rank, const std::int64_t* lengths,
                                          const std::int64_t* strides = nullptr);

/// Makes `descriptor` that of a tensor which is packed in row-major order.
void describe(miopenTensorDescriptor_t descriptor, miopenDataType_t type, const Dims& shape);

inline void require_type_of(const Layout& model, const char* model_name, const Layout& tensor, const char* name) {
  require(tensor.type() == model.type(), name, "it is ", tensor.type(), " but ", model_name, " is ", model.type());
}

inline bool is_real(Type type) {
  return type == Type::f32 || type == Type::f16 || type == Type::bf16 || type == Type::f64;
}

/// An integer type is a mistake here. Whether double is offered is for the engine to say.
inline void require_real(Type type, const char* name) {
  require(is_real(type), name, "it is ", type, " but must be of a floating-point type");
}

/// For the operators that take integers too, as floats.
inline void require_numeric(Type type, const char* name) {
  require(type != Type::i64, name, "it is i64, which is only for indices, copies and reductions");
}

}  // namespace tenon::miopen
