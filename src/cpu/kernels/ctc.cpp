#include "cpu/kernels/ctc.hpp"

namespace tenon::cpu::TENON_TARGET {

extern constinit const CtcKernels ctc_kernels{};

}  // namespace tenon::cpu::TENON_TARGET
