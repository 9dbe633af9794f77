#pragma once

#include <optional>

#include "tenon/error.hpp"

/// Why this thread's latest failed call failed; empty if none has. Valid until the thread's next failure.
extern "C" TENON_API const char* tenon_last_error(void);

namespace tenon::compat {

/// Keeps the message of the exception being handled for `tenon_last_error`, and gives its kind if it has one.
std::optional<ErrorKind> record_current_exception() noexcept;

}  // namespace tenon::compat
