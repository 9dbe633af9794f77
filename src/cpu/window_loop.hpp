#pragma once

#include "cpu/window.hpp"

namespace tenon::cpu {

/// Solves `problem`, whose output is not empty, box by box and on as many threads as pay.
void reduce_windows(const WindowProblem& problem, const AxisTaps (&axes)[spatial_axes]);

}  // namespace tenon::cpu
