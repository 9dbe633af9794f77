#pragma once

#include "tenon/view.hpp"

namespace tenon::miopen {

/// Under MIOPEN_ENABLE_LOGGING, writes a line for a tensor that this thread's call looks at.
void log_tensor(const char* name, const Layout& layout);

}  // namespace tenon::miopen
