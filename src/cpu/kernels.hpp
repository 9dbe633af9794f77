#pragma once

namespace tenon::cpu {

// Each family declares its kernels in kernels/<family>.hpp, a header that is the same for every target.
struct CopyKernels;

/// All that one instruction set's code exports.
struct Kernels {
  const CopyKernels& copy;
};

/// The kernels of the best instruction set that the CPU has and `TENON_ISA` allows.
const Kernels& kernels();

}  // namespace tenon::cpu
