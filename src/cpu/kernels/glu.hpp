#pragma once

namespace tenon::cpu {

struct GluKernels {};

}  // namespace tenon::cpu
