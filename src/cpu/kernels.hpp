#pragma once

namespace tenon::cpu {

// Each family declares its kernels in kernels/<family>.hpp, a header that is the same for every target.
struct CopyKernels;
struct GetitemKernels;
struct MatrixKernels;
struct PreluKernels;
struct TileKernels;

/// All that one instruction set's code exports.
struct Kernels {
  const CopyKernels& copy;
  const GetitemKernels& getitem;
  const MatrixKernels& matrix;
  const PreluKernels& prelu;
  const TileKernels& tile;
};

/// The kernels of the best instruction set that the CPU has and `TENON_ISA` allows.
const Kernels& kernels();

}  // namespace tenon::cpu
