#include "cpu/kernels/select.hpp"

namespace tenon::cpu::TENON_TARGET {

extern constinit const SelectKernels select_kernels{};

}  // namespace tenon::cpu::TENON_TARGET
