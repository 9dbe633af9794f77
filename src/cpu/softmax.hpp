#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

void softmax(const ConstView& x, const View& y, int axis, bool logarithm, float scale, const Context& context);
void softmax_backward(const ConstView& y, const ConstView& dy, const View& dx, int axis, bool logarithm,
                      const Context& context);

}  // namespace tenon::cpu
