#pragma once

#include "guarded.hpp"
#include "tenon/types.hpp"

namespace tenon::miopen {

/// out = alpha * result + beta * out
struct Blend {
  double alpha = 1;
  double beta = 0;

  bool is_plain() const { return alpha == 1 && beta == 0; }
};

/// A scalar on the host: a double for `Type::f64`, and otherwise a float.
inline double scalar(const void* value, const char* name, Type type = Type::f32) {
  if (type == Type::f64) return required(static_cast<const double*>(value), name);
  return required(static_cast<const float*>(value), name);
}

inline Blend blend_of(const void* alpha, const void* beta, Type type = Type::f32) {
  return {scalar(alpha, "alpha", type), scalar(beta, "beta", type)};
}

/// For calls that take only 1 and 0, and answer anything else with `status`.
inline void require_plain(const Blend& blend, miopenStatus_t status) {
  require_else(status, blend.is_plain(), "alpha and beta", "they are ", blend.alpha, " and ", blend.beta,
               "; this call takes only 1 and 0");
}

}  // namespace tenon::miopen
