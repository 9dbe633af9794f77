#pragma once

#include "tenon/export.hpp"

namespace tenon::detail {

/// How many threads would share a large call from this thread.
TENON_API int max_threads();

}  // namespace tenon::detail
