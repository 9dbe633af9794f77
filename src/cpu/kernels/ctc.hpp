#pragma once

namespace tenon::cpu {

struct CtcKernels {};

}  // namespace tenon::cpu
