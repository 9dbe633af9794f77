#include "cpu/kernels.hpp"

namespace tenon::cpu::TENON_TARGET {

extern const CopyKernels copy_kernels;

extern constinit const Kernels table{
    .copy = copy_kernels,
};

}  // namespace tenon::cpu::TENON_TARGET
