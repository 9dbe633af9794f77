/* The operations. Part of dnnl.h. */
#pragma once

/* dst = src, in another layout or type */
dnnl_status_t dnnl_reorder_primitive_desc_create(dnnl_primitive_desc_t* pd, const dnnl_memory_desc_t* src,
                                                 dnnl_engine_t src_engine, const dnnl_memory_desc_t* dst,
                                                 dnnl_engine_t dst_engine, const_dnnl_primitive_attr_t attr);

/* dst[n, o] = bias[o] + sum over i of src[n, i] * weights[o, i]. A bias may be null or a zero descriptor. */
dnnl_status_t dnnl_inner_product_forward_desc_init(dnnl_inner_product_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                   const dnnl_memory_desc_t* src, const dnnl_memory_desc_t* weights,
                                                   const dnnl_memory_desc_t* bias, const dnnl_memory_desc_t* dst);
dnnl_status_t dnnl_inner_product_backward_data_desc_init(dnnl_inner_product_desc_t* desc,
                                                         const dnnl_memory_desc_t* diff_src,
                                                         const dnnl_memory_desc_t* weights,
                                                         const dnnl_memory_desc_t* diff_dst);
dnnl_status_t dnnl_inner_product_backward_weights_desc_init(dnnl_inner_product_desc_t* desc,
                                                            const dnnl_memory_desc_t* src,
                                                            const dnnl_memory_desc_t* diff_weights,
                                                            const dnnl_memory_desc_t* diff_bias,
                                                            const dnnl_memory_desc_t* diff_dst);

/* dst = src * weights + bias, over the last two axes. All have one rank, and broadcast. A bias may be null or a zero
 * descriptor. Sizes and strides may be DNNL_RUNTIME_DIM_VAL. */
dnnl_status_t dnnl_matmul_desc_init(dnnl_matmul_desc_t* desc, const dnnl_memory_desc_t* src,
                                    const dnnl_memory_desc_t* weights, const dnnl_memory_desc_t* bias,
                                    const dnnl_memory_desc_t* dst);

/* dst = src > 0 ? src : weights * src. The weights have the data's rank, and broadcast. */
dnnl_status_t dnnl_prelu_forward_desc_init(dnnl_prelu_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                           const dnnl_memory_desc_t* data, const dnnl_memory_desc_t* weights);
dnnl_status_t dnnl_prelu_backward_desc_init(dnnl_prelu_desc_t* desc, const dnnl_memory_desc_t* data,
                                            const dnnl_memory_desc_t* weights, const dnnl_memory_desc_t* diff_data,
                                            const dnnl_memory_desc_t* diff_weights);
