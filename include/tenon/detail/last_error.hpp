#pragma once

#include <span>

#include "tenon/export.hpp"

namespace tenon::detail {

/// Room for the text of this thread's latest failure in a C front door.
///
/// It is the engine's, because a program that links two front doors gets only one's `tenon_last_error`.
TENON_API std::span<char> last_error();

}  // namespace tenon::detail
