#pragma once

// Checks that the operators on floating-point tensors share.

#include "tenon/detail/fail.hpp"
#include "tenon/view.hpp"

namespace tenon {

inline void require_float(const char* who, const char* name, const Layout& tensor) {
  const Type type = tensor.type();
  detail::require_support(type == Type::f32 || type == Type::bf16 || type == Type::f16, who, name, " is ", type,
                          "; it must be f32, bf16 or f16");
}

/// For labels and positions.
inline void require_integer(const char* who, const char* name, const Layout& tensor) {
  detail::require_support(tensor.type() == Type::i32 || tensor.type() == Type::i64, who, name, " is ", tensor.type(),
                          "; it must be i32 or i64");
}

inline void require_shape_of(const char* who, const char* name, const Layout& tensor, const char* model_name,
                             const Layout& model) {
  detail::require(tensor.shape() == model.shape(), who, name, " is ", tensor.shape(), " but ", model_name, " is ",
                  model.shape(), "; their shapes must match");
}

inline void require_float_like(const char* who, const char* name, const Layout& tensor, const char* model_name,
                               const Layout& model) {
  require_shape_of(who, name, tensor, model_name, model);
  require_float(who, name, tensor);
}

inline void require_axis_of(const char* who, const char* name, const Layout& tensor, int axis) {
  detail::require(-tensor.rank() <= axis && axis < tensor.rank(), who, "axis is ", axis, " but ", name, " is ",
                  tensor.shape(), ", of rank ", tensor.rank());
}

}  // namespace tenon
