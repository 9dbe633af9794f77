#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

/// Going `backward`, `x` and `y` are dy and dx.
void rope(const ConstView& x, const ConstView& cos, const ConstView& sin, const View& y, bool backward,
          const Context& context);

}  // namespace tenon::cpu
