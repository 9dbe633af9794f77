#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

void glu(const ConstView& x, int axis, const View& y, const Context& context);
void glu_backward(const ConstView& x, int axis, const ConstView& dy, const View& dx, const Context& context);

}  // namespace tenon::cpu
