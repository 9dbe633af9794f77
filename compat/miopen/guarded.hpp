#pragma once

#include "miopen/miopen.h"
#include "tenon/detail/fail.hpp"

namespace tenon::miopen {

using detail::require;

/// A bad argument that MIOpen answers with InvalidValue, not BadParm.
class InvalidValue : public Error {
 public:
  explicit InvalidValue(const std::string& message) : Error(ErrorKind::invalid_argument, message) {}
};

/// Records the exception being handled as a failure of `function`, and gives its status.
miopenStatus_t current_status(const char* function) noexcept;

/// Runs the body of an entry point. Nothing unwinds into C.
template <class Body>
miopenStatus_t guarded(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    body();
    return miopenStatusSuccess;
  } catch (...) {
    return current_status(function);
  }
}

/// What a required pointer argument points at.
template <class T>
T& required(T* pointer, const char* name) {
  require(pointer != nullptr, name, "it is null");
  return *pointer;
}

}  // namespace tenon::miopen
