#include "cpu/kernels.hpp"

namespace tenon::cpu::TENON_TARGET {

extern const AdamKernels adam_kernels;
extern const ChannelNormKernels channel_norm_kernels;
extern const CopyKernels copy_kernels;
extern const CtcKernels ctc_kernels;
extern const DepthwiseKernels depthwise_kernels;
extern const DropoutKernels dropout_kernels;
extern const ElementwiseKernels elementwise_kernels;
extern const EpilogueKernels epilogue_kernels;
extern const GetitemKernels getitem_kernels;
extern const GluKernels glu_kernels;
extern const KthValueKernels kth_value_kernels;
extern const LrnKernels lrn_kernels;
extern const MarginLossKernels margin_loss_kernels;
extern const MatrixKernels matrix_kernels;
extern const PairKernels pair_kernels;
extern const PixelSumKernels pixel_sum_kernels;
extern const PreluKernels prelu_kernels;
extern const ReduceKernels reduce_kernels;
extern const RnnKernels rnn_kernels;
extern const RopeKernels rope_kernels;
extern const RowNormKernels row_norm_kernels;
extern const SoftmaxKernels softmax_kernels;
extern const TileKernels tile_kernels;
extern const WideKernels wide_kernels;
extern const WindowKernels window_kernels;
extern const WinogradKernels winograd_kernels;
extern const WinogradGradientKernels winograd_gradient_kernels;

extern constinit const Kernels table{
    .adam = adam_kernels,
    .channel_norm = channel_norm_kernels,
    .copy = copy_kernels,
    .ctc = ctc_kernels,
    .depthwise = depthwise_kernels,
    .dropout = dropout_kernels,
    .elementwise = elementwise_kernels,
    .epilogue = epilogue_kernels,
    .getitem = getitem_kernels,
    .glu = glu_kernels,
    .kth_value = kth_value_kernels,
    .lrn = lrn_kernels,
    .margin_loss = margin_loss_kernels,
    .matrix = matrix_kernels,
    .pairs = pair_kernels,
    .pixel_sums = pixel_sum_kernels,
    .prelu = prelu_kernels,
    .reduce = reduce_kernels,
    .rnn = rnn_kernels,
    .rope = rope_kernels,
    .row_norm = row_norm_kernels,
    .softmax = softmax_kernels,
    .tile = tile_kernels,
    .wide = wide_kernels,
    .window = window_kernels,
    .winograd = winograd_kernels,
    .winograd_gradient = winograd_gradient_kernels,
};

}  // namespace tenon::cpu::TENON_TARGET
