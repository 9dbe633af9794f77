#pragma once

namespace tenon::cpu {

// Each family declares its kernels in kernels/<family>.hpp, a header that is the same for every target.
struct AdamKernels;
struct ChannelNormKernels;
struct CopyKernels;
struct DepthwiseKernels;
struct ElementwiseKernels;
struct EpilogueKernels;
struct GetitemKernels;
struct LrnKernels;
struct MatrixKernels;
struct PairKernels;
struct PixelSumKernels;
struct PreluKernels;
struct ReduceKernels;
struct RnnKernels;
struct SoftmaxKernels;
struct RowNormKernels;
struct TileKernels;
struct WindowKernels;
struct WinogradGradientKernels;
struct WinogradKernels;

/// All that one instruction set's code exports.
struct Kernels {
  const AdamKernels& adam;
  const ChannelNormKernels& channel_norm;
  const CopyKernels& copy;
  const DepthwiseKernels& depthwise;
  const ElementwiseKernels& elementwise;
  const EpilogueKernels& epilogue;
  const GetitemKernels& getitem;
  const LrnKernels& lrn;
  const MatrixKernels& matrix;
  const PairKernels& pairs;
  const PixelSumKernels& pixel_sums;
  const PreluKernels& prelu;
  const ReduceKernels& reduce;
  const RnnKernels& rnn;
  const SoftmaxKernels& softmax;
  const RowNormKernels& row_norm;
  const TileKernels& tile;
  const WindowKernels& window;
  const WinogradKernels& winograd;
  const WinogradGradientKernels& winograd_gradient;
};

/// The kernels of the best instruction set that the CPU has and `TENON_ISA` allows.
const Kernels& kernels();

/// Instructions that add several products to each 32-bit lane. Only the matrix kernels use them, by inline assembly, so
/// they need no compiled target of their own.
struct DotInstructions {
  bool int8 = false;  ///< vpdpbusd on x86-64, sdot on Arm
  bool bf16 = false;  ///< vdpbf16ps
};

/// Those that may run beside `kernels()`: the CPU has them at that vector width, and `TENON_ISA` allows them.
DotInstructions dot_instructions();

}  // namespace tenon::cpu
