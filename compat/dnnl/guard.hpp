#pragma once

#include "common/last_error.hpp"
#include "dnnl.h"
#include "dnnl_debug.h"
#include "tenon/detail/fail.hpp"

namespace tenon::onednn {

using detail::fail;
using detail::require;
using detail::require_support;
using std::int64_t;

/// Runs the body of a C entry point, and turns what it throws into a status and a message.
template <class Body>
dnnl_status_t guarded(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    body();
    return dnnl_success;
  } catch (...) {
    switch (compat::record_current_exception(function).value_or(ErrorKind::device)) {
      case ErrorKind::invalid_argument:
      case ErrorKind::index_out_of_range:
        return dnnl_invalid_arguments;
      case ErrorKind::unsupported:
        return dnnl_unimplemented;
      case ErrorKind::out_of_memory:
        return dnnl_out_of_memory;
      default:
        return dnnl_runtime_error;
    }
  }
}

/// Streams an enum's name. The name is looked up only then, which keeps it off the path of a check that passes.
template <class Enum>
struct Named {
  Named(const char* (*namer)(Enum), Enum named) : name_of(namer), value(named) {}
  friend std::ostream& operator<<(std::ostream& out, const Named& named) { return out << named.name_of(named.value); }

  const char* (*name_of)(Enum);
  Enum value;
};

/// `*pointer`, which the caller had to give.
template <class T>
T& required(T* pointer, const char* name) {
  require(pointer != nullptr, name, "the pointer is null");
  return *pointer;
}

/// Sets a result that the caller may decline with null.
template <class T, class Value>
void give(T* result, const Value& value) {
  if (result != nullptr) *result = value;
}

/// Sets `*result` to a new `T`.
template <class T, class... Arguments>
void give_new(T** result, Arguments&&... arguments) {
  T*& place = required(result, "result");
  place = new T{std::forward<Arguments>(arguments)...};
}

template <class T>
dnnl_status_t destroy(T* object) {
  delete object;
  return dnnl_success;
}

}  // namespace tenon::onednn
