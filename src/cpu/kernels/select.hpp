#pragma once

namespace tenon::cpu {

struct SelectKernels {};

}  // namespace tenon::cpu
