#pragma once

#include <optional>

#include "tenon/error.hpp"

/// Why this thread's latest failed call failed; empty if none has. Valid until the thread's next failure.
extern "C" TENON_API const char* tenon_last_error(void);  // NOLINT(readability-redundant-declaration)

namespace tenon::compat {

/// Keeps the message of the exception being handled, after `function`, for `tenon_last_error`. Gives its kind, if any.
std::optional<ErrorKind> record_current_exception(const char* function = "") noexcept;

}  // namespace tenon::compat
