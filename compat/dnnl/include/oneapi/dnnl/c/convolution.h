/* Convolution and deconvolution, on [batch, channels, 1 to 3 spatial axes]. Part of dnnl.h.
 *
 * Weights are [outputs, inputs, taps...], or [groups, outputs of a group, inputs of a group, taps...]. A bias may be
 * null. A list has a value for each spatial axis, and a null padding_r repeats padding_l. */
#pragma once

#define TENON_DENSE const dnnl_dims_t strides, const dnnl_dims_t padding_l, const dnnl_dims_t padding_r
/* `dilates` positions are left out between taps. */
#define TENON_DILATED \
  const dnnl_dims_t strides, const dnnl_dims_t dilates, const dnnl_dims_t padding_l, const dnnl_dims_t padding_r

#define TENON_PASSES(forward, backward_data, backward_weights, GEOMETRY)                                      \
  dnnl_status_t forward(dnnl_convolution_desc_t* desc, dnnl_prop_kind_t prop_kind, dnnl_alg_kind_t algorithm, \
                        const dnnl_memory_desc_t* src, const dnnl_memory_desc_t* weights,                     \
                        const dnnl_memory_desc_t* bias, const dnnl_memory_desc_t* dst, GEOMETRY);             \
  dnnl_status_t backward_data(dnnl_convolution_desc_t* desc, dnnl_alg_kind_t algorithm,                       \
                              const dnnl_memory_desc_t* diff_src, const dnnl_memory_desc_t* weights,          \
                              const dnnl_memory_desc_t* diff_dst, GEOMETRY);                                  \
  dnnl_status_t backward_weights(dnnl_convolution_desc_t* desc, dnnl_alg_kind_t algorithm,                    \
                                 const dnnl_memory_desc_t* src, const dnnl_memory_desc_t* diff_weights,       \
                                 const dnnl_memory_desc_t* diff_bias, const dnnl_memory_desc_t* diff_dst, GEOMETRY);

/* dst[n, o, p] = bias[o] + sum over i and k of src[n, i, p * strides + k - padding_l] * weights[o, i, k] */
TENON_PASSES(dnnl_convolution_forward_desc_init, dnnl_convolution_backward_data_desc_init,
             dnnl_convolution_backward_weights_desc_init, TENON_DENSE)
TENON_PASSES(dnnl_dilated_convolution_forward_desc_init, dnnl_dilated_convolution_backward_data_desc_init,
             dnnl_dilated_convolution_backward_weights_desc_init, TENON_DILATED)

/* dst[n, o, q] = bias[o] + sum over i, and q = p * strides + k - padding_l, of src[n, i, p] * weights[o, i, k] */
TENON_PASSES(dnnl_deconvolution_forward_desc_init, dnnl_deconvolution_backward_data_desc_init,
             dnnl_deconvolution_backward_weights_desc_init, TENON_DENSE)
TENON_PASSES(dnnl_dilated_deconvolution_forward_desc_init, dnnl_dilated_deconvolution_backward_data_desc_init,
             dnnl_dilated_deconvolution_backward_weights_desc_init, TENON_DILATED)

#undef TENON_DENSE
#undef TENON_DILATED
#undef TENON_PASSES
