#include "common/last_error.hpp"

#include <cstdio>
#include <new>

#include "tenon/detail/last_error.hpp"
#include "tenon/detail/trace.hpp"

namespace tenon::compat {

std::optional<ErrorKind> record_current_exception(const char* function) noexcept {
  const auto record = [&](const char* message) {
    const std::span<char> text = detail::last_error();
    std::snprintf(text.data(), text.size(), "%s%s%s", function, *function != '\0' ? ": " : "", message);
    if (detail::tracing()) detail::trace(text.data());
  };
  try {
    throw;
  } catch (const Error& error) {
    record(error.what());
    return error.kind();
  } catch (const std::bad_alloc&) {
    record("the host is out of memory");
    return ErrorKind::out_of_memory;
  } catch (const std::exception& error) {
    record(error.what());
  } catch (...) {
    record("an unknown exception was thrown");
  }
  return std::nullopt;
}

}  // namespace tenon::compat

const char* tenon_last_error() { return tenon::detail::last_error().data(); }
