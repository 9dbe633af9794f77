#pragma once

namespace tenon::cpu {

struct MarginLossKernels {};

}  // namespace tenon::cpu
