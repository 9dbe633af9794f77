#pragma once

namespace tenon::cpu {

// Each family declares its kernels in kernels/<family>.hpp, a header that is the same for every target.
struct AdamKernels;
struct ChannelNormKernels;
struct CopyKernels;
struct CtcKernels;
struct DepthwiseKernels;
struct DropoutKernels;
struct ElementwiseKernels;
struct EpilogueKernels;
struct GetitemKernels;
struct GluKernels;
struct KthValueKernels;
struct LrnKernels;
struct MarginLossKernels;
struct MatrixKernels;
struct PairKernels;
struct PixelSumKernels;
struct PreluKernels;
struct ReduceKernels;
struct RnnKernels;
struct RopeKernels;
struct RowNormKernels;
struct SoftmaxKernels;
struct TileKernels;
struct WideKernels;
struct WindowKernels;
struct WinogradKernels;
struct WinogradGradientKernels;

/// All that one instruction set's code exports.
struct Kernels {
  const AdamKernels& adam;
  const ChannelNormKernels& channel_norm;
  const CopyKernels& copy;
  const CtcKernels& ctc;
  const DepthwiseKernels& depthwise;
  const DropoutKernels& dropout;
  const ElementwiseKernels& elementwise;
  const EpilogueKernels& epilogue;
  const GetitemKernels& getitem;
  const GluKernels& glu;
  const KthValueKernels& kth_value;
  const LrnKernels& lrn;
  const MarginLossKernels& margin_loss;
  const MatrixKernels& matrix;
  const PairKernels& pairs;
  const PixelSumKernels& pixel_sums;
  const PreluKernels& prelu;
  const ReduceKernels& reduce;
  const RnnKernels& rnn;
  const RopeKernels& rope;
  const RowNormKernels& row_norm;
  const SoftmaxKernels& softmax;
  const TileKernels& tile;
  const WideKernels& wide;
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
