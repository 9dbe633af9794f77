/* Convolution and deconvolution, on [batch, channels, 1 to 3 spatial axes]. Part of dnnl.h.
 *
 * Weights are [outputs, inputs, taps...], or [groups, outputs of a group, inputs of a group, taps...]. A bias may be
 * null. A list has a value for each spatial axis, and a null padding_r repeats padding_l. */
#pragma once

/* dst[n, o, p] = bias[o] + sum over i and k of src[n, i, p * strides + k - padding_l] * weights[o, i, k] */
dnnl_status_t dnnl_convolution_forward_desc_init(dnnl_convolution_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                 dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
                                                 const dnnl_memory_desc_t* weights, const dnnl_memory_desc_t* bias,
                                                 const dnnl_memory_desc_t* dst, const dnnl_dims_t strides,
                                                 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_convolution_backward_data_desc_init(dnnl_convolution_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                       const dnnl_memory_desc_t* diff_src,
                                                       const dnnl_memory_desc_t* weights,
                                                       const dnnl_memory_desc_t* diff_dst, const dnnl_dims_t strides,
                                                       const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_convolution_backward_weights_desc_init(dnnl_convolution_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                          const dnnl_memory_desc_t* src,
                                                          const dnnl_memory_desc_t* diff_weights,
                                                          const dnnl_memory_desc_t* diff_bias,
                                                          const dnnl_memory_desc_t* diff_dst, const dnnl_dims_t strides,
                                                          const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);

/* The same, with `dilates` positions left out between taps. */
dnnl_status_t dnnl_dilated_convolution_forward_desc_init(dnnl_convolution_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                         dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
                                                         const dnnl_memory_desc_t* weights,
                                                         const dnnl_memory_desc_t* bias, const dnnl_memory_desc_t* dst,
                                                         const dnnl_dims_t strides, const dnnl_dims_t dilates,
                                                         const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_dilated_convolution_backward_data_desc_init(
    dnnl_convolution_desc_t* desc, dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* diff_src,
    const dnnl_memory_desc_t* weights, const dnnl_memory_desc_t* diff_dst, const dnnl_dims_t strides,
    const dnnl_dims_t dilates, const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_dilated_convolution_backward_weights_desc_init(
    dnnl_convolution_desc_t* desc, dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
    const dnnl_memory_desc_t* diff_weights, const dnnl_memory_desc_t* diff_bias, const dnnl_memory_desc_t* diff_dst,
    const dnnl_dims_t strides, const dnnl_dims_t dilates, const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);

/* dst[n, o, q] = bias[o] + sum over i, and q = p * strides + k - padding_l, of src[n, i, p] * weights[o, i, k] */
dnnl_status_t dnnl_deconvolution_forward_desc_init(dnnl_deconvolution_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                   dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
                                                   const dnnl_memory_desc_t* weights, const dnnl_memory_desc_t* bias,
                                                   const dnnl_memory_desc_t* dst, const dnnl_dims_t strides,
                                                   const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_deconvolution_backward_data_desc_init(dnnl_deconvolution_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                         const dnnl_memory_desc_t* diff_src,
                                                         const dnnl_memory_desc_t* weights,
                                                         const dnnl_memory_desc_t* diff_dst, const dnnl_dims_t strides,
                                                         const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_deconvolution_backward_weights_desc_init(
    dnnl_deconvolution_desc_t* desc, dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
    const dnnl_memory_desc_t* diff_weights, const dnnl_memory_desc_t* diff_bias, const dnnl_memory_desc_t* diff_dst,
    const dnnl_dims_t strides, const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);

/* The same, with `dilates` positions left out between taps. */
dnnl_status_t dnnl_dilated_deconvolution_forward_desc_init(dnnl_deconvolution_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                           dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
                                                           const dnnl_memory_desc_t* weights,
                                                           const dnnl_memory_desc_t* bias,
                                                           const dnnl_memory_desc_t* dst, const dnnl_dims_t strides,
                                                           const dnnl_dims_t dilates, const dnnl_dims_t padding_l,
                                                           const dnnl_dims_t padding_r);
dnnl_status_t dnnl_dilated_deconvolution_backward_data_desc_init(
    dnnl_deconvolution_desc_t* desc, dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* diff_src,
    const dnnl_memory_desc_t* weights, const dnnl_memory_desc_t* diff_dst, const dnnl_dims_t strides,
    const dnnl_dims_t dilates, const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_dilated_deconvolution_backward_weights_desc_init(
    dnnl_deconvolution_desc_t* desc, dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
    const dnnl_memory_desc_t* diff_weights, const dnnl_memory_desc_t* diff_bias, const dnnl_memory_desc_t* diff_dst,
    const dnnl_dims_t strides, const dnnl_dims_t dilates, const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
