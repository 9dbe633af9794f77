#pragma once

// What several operations ask of a request.

#include "dnnl/operation.hpp"

namespace tenon::onednn {

inline void require_cpu(const Operation& operation, const char* primitive) {
  require_support(operation.engine()->device == Device::cpu(), primitive, "it runs only on the CPU");
}

/// The engine would count a negative axis from the end.
inline void require_axis(int axis, const char* primitive) {
  require(axis >= 0, primitive, "axis is ", axis, "; it must not be negative");
}

}  // namespace tenon::onednn
