#pragma once

#include "tenon/lrn.hpp"

namespace tenon::cpu {

/// `result` is dx if there is a `dy`, and otherwise y.
void lrn(const ConstView& x, const ConstView* dy, const View& result, const LrnOptions& options);

}  // namespace tenon::cpu
