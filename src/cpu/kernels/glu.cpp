#include "cpu/kernels/glu.hpp"

namespace tenon::cpu::TENON_TARGET {

extern constinit const GluKernels glu_kernels{};

}  // namespace tenon::cpu::TENON_TARGET
