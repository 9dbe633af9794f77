#pragma once

#include "cpu/kernels/epilogue.hpp"
#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {

/// Applies an activation to `count` vectors, in place. It leaves out relu, linear and clip, which cost less than a
/// call.
void activate(const Formula& step, F32* x, int count);

}  // namespace tenon::cpu::TENON_TARGET
