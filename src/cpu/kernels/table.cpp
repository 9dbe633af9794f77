#include "cpu/kernels.hpp"

namespace tenon::cpu::TENON_TARGET {

extern const AdamKernels adam_kernels;
extern const ChannelNormKernels channel_norm_kernels;
extern const CopyKernels copy_kernels;
extern const DepthwiseKernels depthwise_kernels;
extern const ElementwiseKernels elementwise_kernels;
extern const EpilogueKernels epilogue_kernels;
extern const GetitemKernels getitem_kernels;
extern const LrnKernels lrn_kernels;
extern const MatrixKernels matrix_kernels;
extern const PairKernels pair_kernels;
extern const PixelSumKernels pixel_sum_kernels;
extern const PreluKernels prelu_kernels;
extern const ReduceKernels reduce_kernels;
extern const RnnKernels rnn_kernels;
extern const SoftmaxKernels softmax_kernels;
extern const RowNormKernels row_norm_kernels;
extern const TileKernels tile_kernels;
extern const WindowKernels window_kernels;
extern const WinogradKernels winograd_kernels;
extern const WinogradGradientKernels winograd_gradient_kernels;

extern constinit const Kernels table{
    .adam = adam_kernels,
    .channel_norm = channel_norm_kernels,
    .copy = copy_kernels,
    .depthwise = depthwise_kernels,
    .elementwise = elementwise_kernels,
    .epilogue = epilogue_kernels,
    .getitem = getitem_kernels,
    .lrn = lrn_kernels,
    .matrix = matrix_kernels,
    .pairs = pair_kernels,
    .pixel_sums = pixel_sum_kernels,
    .prelu = prelu_kernels,
    .reduce = reduce_kernels,
    .rnn = rnn_kernels,
    .softmax = softmax_kernels,
    .row_norm = row_norm_kernels,
    .tile = tile_kernels,
    .window = window_kernels,
    .winograd = winograd_kernels,
    .winograd_gradient = winograd_gradient_kernels,
};

}  // namespace tenon::cpu::TENON_TARGET
