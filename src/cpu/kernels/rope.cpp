#include "cpu/kernels/rope.hpp"

namespace tenon::cpu::TENON_TARGET {

extern constinit const RopeKernels rope_kernels{};

}  // namespace tenon::cpu::TENON_TARGET
