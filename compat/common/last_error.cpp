#include "common/last_error.hpp"

#include <cstdio>
#include <new>

#include "tenon/detail/trace.hpp"

namespace tenon::compat {
namespace {

// A fixed buffer: recording "out of memory" must not allocate.
thread_local char last_message[1024];

void record(const char* message) {
  std::snprintf(last_message, sizeof last_message, "%s", message);
  if (detail::tracing()) detail::trace(last_message);
}

}  // namespace

std::optional<ErrorKind> record_current_exception() noexcept {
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

const char* tenon_last_error() { return tenon::compat::last_message; }
