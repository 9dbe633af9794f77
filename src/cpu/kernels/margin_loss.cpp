#include "cpu/kernels/margin_loss.hpp"

namespace tenon::cpu::TENON_TARGET {

extern constinit const MarginLossKernels margin_loss_kernels{};

}  // namespace tenon::cpu::TENON_TARGET
