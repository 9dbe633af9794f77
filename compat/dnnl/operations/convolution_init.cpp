// The twelve functions that describe a pass: 2 kinds, 3 directions, with and without dilation.

#include "dnnl/convolver.hpp"

namespace tenon::onednn {

#define TENON_DEFINE_PASSES(name, kind, gaps, ...)                                                                     \
  dnnl_status_t name##_forward_desc_init(ConvolutionDesc* desc, dnnl_prop_kind_t prop_kind, dnnl_alg_kind_t algorithm, \
                                         const Desc* src, const Desc* weights, const Desc* bias, const Desc* dst,      \
                                         __VA_ARGS__) {                                                                \
    return guarded([&] {                                                                                               \
      required(desc, "desc") = describe_convolution(kind, checked_forward(prop_kind), algorithm,                       \
                                                    {src, weights, bias, dst}, {strides, gaps, padding_l, padding_r}); \
    });                                                                                                                \
  }                                                                                                                    \
  dnnl_status_t name##_backward_data_desc_init(ConvolutionDesc* desc, dnnl_alg_kind_t algorithm, const Desc* diff_src, \
                                               const Desc* weights, const Desc* diff_dst, __VA_ARGS__) {               \
    return guarded([&] {                                                                                               \
      required(desc, "desc") =                                                                                         \
          describe_convolution(kind, dnnl_backward_data, algorithm, {diff_src, weights, nullptr, diff_dst},            \
                               {strides, gaps, padding_l, padding_r});                                                 \
    });                                                                                                                \
  }                                                                                                                    \
  dnnl_status_t name##_backward_weights_desc_init(ConvolutionDesc* desc, dnnl_alg_kind_t algorithm, const Desc* src,   \
                                                  const Desc* diff_weights, const Desc* diff_bias,                     \
                                                  const Desc* diff_dst, __VA_ARGS__) {                                 \
    return guarded([&] {                                                                                               \
      required(desc, "desc") =                                                                                         \
          describe_convolution(kind, dnnl_backward_weights, algorithm, {src, diff_weights, diff_bias, diff_dst},       \
                               {strides, gaps, padding_l, padding_r});                                                 \
    });                                                                                                                \
  }

using List = const dnnl_dim_t*;

extern "C" {

TENON_DEFINE_PASSES(dnnl_convolution, dnnl_convolution, nullptr, List strides, List padding_l, List padding_r)
TENON_DEFINE_PASSES(dnnl_deconvolution, dnnl_deconvolution, nullptr, List strides, List padding_l, List padding_r)
TENON_DEFINE_PASSES(dnnl_dilated_convolution, dnnl_convolution, dilates, List strides, List dilates, List padding_l,
                    List padding_r)
TENON_DEFINE_PASSES(dnnl_dilated_deconvolution, dnnl_deconvolution, dilates, List strides, List dilates, List padding_l,
                    List padding_r)

}  // extern "C"
}  // namespace tenon::onednn
