#pragma once

namespace tenon::cpu {

struct DropoutKernels {};

}  // namespace tenon::cpu
