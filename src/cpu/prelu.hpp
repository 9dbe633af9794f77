#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

// `alpha` and `dalpha` have the rank of `x`. An absent gradient is null.

void prelu(const ConstView& x, const ConstView& alpha, const View& y, const Context& context);
void prelu_backward(const ConstView& x, const ConstView& alpha, const ConstView& dy, const View* dx, const View* dalpha,
                    bool accumulate, const Context& context);

}  // namespace tenon::cpu
