#pragma once

#include "tenon/export.hpp"

namespace tenon::detail {

/// While set, even the smallest work is shared among all allowed threads, so that small tests reach the threaded paths.
TENON_API void force_threading(bool on);

}  // namespace tenon::detail
