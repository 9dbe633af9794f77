/* Pooling and resampling, on [batch, channels, 1 to 3 spatial axes]. Part of dnnl.h. */
#pragma once

/* dst = the maximum or average of src in each window. A list has a value for each spatial axis, and a null padding_r
 * repeats padding_l. A maximum for training also writes a workspace, which its backward pass reads. */
dnnl_status_t dnnl_pooling_forward_desc_init(dnnl_pooling_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                             dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
                                             const dnnl_memory_desc_t* dst, const dnnl_dims_t strides,
                                             const dnnl_dims_t kernel, const dnnl_dims_t padding_l,
                                             const dnnl_dims_t padding_r);
dnnl_status_t dnnl_pooling_backward_desc_init(dnnl_pooling_desc_t* desc, dnnl_alg_kind_t algorithm,
                                              const dnnl_memory_desc_t* diff_src, const dnnl_memory_desc_t* diff_dst,
                                              const dnnl_dims_t strides, const dnnl_dims_t kernel,
                                              const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);

/* The same, with `dilation` positions left out between taps. */
dnnl_status_t dnnl_pooling_v2_forward_desc_init(dnnl_pooling_v2_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
                                                const dnnl_memory_desc_t* dst, const dnnl_dims_t strides,
                                                const dnnl_dims_t kernel, const dnnl_dims_t dilation,
                                                const dnnl_dims_t padding_l, const dnnl_dims_t padding_r);
dnnl_status_t dnnl_pooling_v2_backward_desc_init(dnnl_pooling_v2_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                 const dnnl_memory_desc_t* diff_src, const dnnl_memory_desc_t* diff_dst,
                                                 const dnnl_dims_t strides, const dnnl_dims_t kernel,
                                                 const dnnl_dims_t dilation, const dnnl_dims_t padding_l,
                                                 const dnnl_dims_t padding_r);

/* dst = src, stretched to dst's size. `factors` matter only where dst is null: they then give its spatial sizes. */
dnnl_status_t dnnl_resampling_forward_desc_init(dnnl_resampling_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                dnnl_alg_kind_t algorithm, const float* factors,
                                                const dnnl_memory_desc_t* src, const dnnl_memory_desc_t* dst);
dnnl_status_t dnnl_resampling_backward_desc_init(dnnl_resampling_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                 const float* factors, const dnnl_memory_desc_t* diff_src,
                                                 const dnnl_memory_desc_t* diff_dst);
