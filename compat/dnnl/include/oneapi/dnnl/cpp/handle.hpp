// Errors, and shared ownership of the C API's objects.
#pragma once

#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <type_traits>

#include "oneapi/dnnl/dnnl.h"

#ifndef DNNL_ENABLE_EXCEPTIONS
#ifdef __cpp_exceptions
#define DNNL_ENABLE_EXCEPTIONS 1
#else
#define DNNL_ENABLE_EXCEPTIONS 0
#endif
#endif

#define DNNL_TRAP() __builtin_trap()
#if DNNL_ENABLE_EXCEPTIONS
#define DNNL_THROW_ERROR(status, message) throw ::dnnl::error(status, message)
#else
#define DNNL_THROW_ERROR(status, message) ((void)(status), std::fputs(message, stderr), DNNL_TRAP())
#endif

namespace dnnl {

struct error : public std::exception {
  error(dnnl_status_t code, const char* text) : status(code), message(text) {}

  const char* what() const noexcept override { return message; }

  static void wrap_c_api(dnnl_status_t code, const char* text) {
    if (code != dnnl_success) DNNL_THROW_ERROR(code, text);
  }

  dnnl_status_t status;
  const char* message;
};

namespace tenon_detail {

// The reason lives in a subclass, so that `error` keeps the layout that code built with oneDNN's header expects.
struct explained_error : public error {
  explained_error(dnnl_status_t code, const char* text) : error(code, text), explanation(text) {
    if (&tenon_last_error != nullptr && *tenon_last_error() != '\0')
      explanation.append(": ").append(tenon_last_error());
  }

  const char* what() const noexcept override { return explanation.c_str(); }

  std::string explanation;
};

inline void check(dnnl_status_t code, const char* text, bool allow_failure = false) {
  if (code == dnnl_success || allow_failure) return;
#if DNNL_ENABLE_EXCEPTIONS
  throw explained_error(code, text);
#else
  DNNL_THROW_ERROR(code, explained_error(code, text).what());
#endif
}

/// What `function(&result, arguments...)` creates.
template <class Result, class... Parameters, class... Arguments>
Result create(const char* text, dnnl_status_t (*function)(Result*, Parameters...), Arguments... arguments) {
  Result result = Result();
  check(function(&result, arguments...), text);
  return result;
}

/// What `function(object, &result)` reads.
template <class Object, class Result, class Argument>
Result read(dnnl_status_t (*function)(Object, Result*), Argument object) {
  Result result = Result();
  check(function(object, &result), "reading a property failed");
  return result;
}

}  // namespace tenon_detail

template <class T>
void validate_container_size(const T& container, const char* message, int min_size = 1, int max_size = -1) {
  const auto size = static_cast<long long>(container.size());
  if (size < min_size || (max_size >= 0 && size > max_size)) DNNL_THROW_ERROR(dnnl_invalid_arguments, message);
}

template <class T>
struct handle_traits {};

#define TENON_DNNL_HANDLE_TRAITS(name)                                                                \
  template <>                                                                                         \
  struct handle_traits<dnnl_##name##_t> {                                                             \
    static dnnl_status_t destructor(dnnl_##name##_t object) { return dnnl_##name##_destroy(object); } \
  }

TENON_DNNL_HANDLE_TRAITS(engine);
TENON_DNNL_HANDLE_TRAITS(stream);
TENON_DNNL_HANDLE_TRAITS(memory);
TENON_DNNL_HANDLE_TRAITS(post_ops);
TENON_DNNL_HANDLE_TRAITS(primitive_attr);
TENON_DNNL_HANDLE_TRAITS(primitive_desc_iterator);
TENON_DNNL_HANDLE_TRAITS(primitive_desc);
TENON_DNNL_HANDLE_TRAITS(primitive);

#undef TENON_DNNL_HANDLE_TRAITS

/// Copies share the C object, and the last one destroys it. A `weak` handle only borrows.
template <class T, class Traits = handle_traits<T>>
struct handle {
  handle() = default;
  explicit handle(T object, bool weak = false) { reset(object, weak); }

  void reset(T object, bool weak = false) {
    object_ = weak ? pointer(pointer(), object) : pointer(object, Traits::destructor);
  }

  T get(bool allow_empty = false) const {
    if (!allow_empty && object_.get() == nullptr) DNNL_THROW_ERROR(dnnl_invalid_arguments, "the handle is empty");
    return object_.get();
  }

  explicit operator T() const { return object_.get(); }
  explicit operator bool() const { return object_.get() != nullptr; }
  bool operator==(const handle& other) const { return object_ == other.object_; }
  bool operator!=(const handle& other) const { return object_ != other.object_; }

 protected:
  bool operator==(T other) const { return object_.get() == other; }
  bool operator!=(T other) const { return object_.get() != other; }

 private:
  using pointer = std::shared_ptr<typename std::remove_pointer<T>::type>;

  pointer object_;
};

}  // namespace dnnl
