#pragma once

#include "cpu/kernels/adam.hpp"
#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

void adam(const ConstView& gradient, const AdamStep& step, const View& weights, const View& mean,
          const View& mean_square, const View* max_mean_square, const Context& context);

}  // namespace tenon::cpu
