#include "cpu/kernels/dropout.hpp"

namespace tenon::cpu::TENON_TARGET {

extern constinit const DropoutKernels dropout_kernels{};

}  // namespace tenon::cpu::TENON_TARGET
