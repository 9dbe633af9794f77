#pragma once

#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

/// The outputs have size 1 on `axis`. `indices` may be null.
void kth_value(const ConstView& x, int axis, std::int64_t k, const View& values, const View* indices,
               const Context& context);

}  // namespace tenon::cpu
