#pragma once

#include "tenon/rearrange.hpp"

namespace tenon::cpu {

void concat(std::span<const ConstView> inputs, int axis, const View& y, const Context& context);

}  // namespace tenon::cpu
