#pragma once

namespace tenon::cpu {

struct RopeKernels {};

}  // namespace tenon::cpu
