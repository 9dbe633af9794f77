#pragma once

#include <span>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"

namespace tenon::cpu {

/// dst = steps(src), over tensors of any rank and strides
void copy_with_epilogue(const ConstView& src, const View& dst, std::span<const Step> steps, const Context& context);

}  // namespace tenon::cpu
