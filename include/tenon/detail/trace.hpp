#pragma once

#include <string_view>

#include "tenon/export.hpp"

namespace tenon::detail {

/// Whether `TENON_VERBOSE` asks for a trace.
TENON_API bool tracing();

/// Writes "tenon: line" to the standard error, whole even when several threads trace at once.
TENON_API void trace(std::string_view line);

}  // namespace tenon::detail
