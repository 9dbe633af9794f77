#pragma once

#include <memory>

#include "miopen/api/handle.h"
#include "tenon/detail/fail.hpp"

namespace tenon::miopen {

using detail::require;
using detail::require_support;

/// A bad request that MIOpen answers with another status than its `ErrorKind` would give.
class Refusal : public Error {
 public:
  Refusal(miopenStatus_t answer, const std::string& message)
      : Error(ErrorKind::invalid_argument, message), status(answer) {}

  miopenStatus_t status;
};

/// As `require`, with a status in place of BadParm.
template <class... Parts>
void require_else(miopenStatus_t status, bool holds, const char* name, const Parts&... parts) {
  if (!holds) throw Refusal(status, detail::text(name, ": ", parts...));
}

/// Records the exception being handled as a failure of `function`, and gives its status.
miopenStatus_t current_status(const char* function) noexcept;

/// Under MIOPEN_ENABLE_LOGGING, writes a line for a call that is starting.
void log_call(const char* function) noexcept;

/// Runs the body of an entry point. Nothing unwinds into C.
template <class Body>
miopenStatus_t guarded(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  log_call(function);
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

/// For the size of a client's buffer.
inline void require_room(size_t given, std::int64_t needed, const char* name) {
  require(given >= static_cast<size_t>(needed), name, "it is ", given, " but must be at least ", needed);
}

/// Stores to an output that may be null.
template <class T, class Value>
void report(T* output, const Value& value) {
  if (output != nullptr) *output = static_cast<T>(value);
}

/// `value`, which must be one of the enumerators from `first` to `last`. A C client may pass any integer.
template <class Enum>
Enum checked(const Enum& value, Enum first, Enum last, const char* name) {
  int number = 0;
  static_assert(sizeof number == sizeof value);
  __builtin_memcpy(&number, &value, sizeof number);
  require(static_cast<int>(first) <= number && number <= static_cast<int>(last), name, number, " is no enumerator");
  return value;
}

/// The whole of a function that creates an object, or destroys one.
template <class Object>
miopenStatus_t create(Object** object, const char* name, const char* function = __builtin_FUNCTION()) noexcept {
  return guarded(
      [&] {
        Object*& place = required(object, name);
        place = std::make_unique<Object>().release();
      },
      function);
}
template <class Object>
miopenStatus_t destroy(Object* object, const char* function = __builtin_FUNCTION()) noexcept {
  return guarded([&] { delete object; }, function);
}

}  // namespace tenon::miopen
