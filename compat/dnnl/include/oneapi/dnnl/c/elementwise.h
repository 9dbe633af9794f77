/* Activations, binary operators and sums. Part of dnnl.h. */
#pragma once

/* dst = algorithm(src). For the gradient, `data` describes dst if the algorithm's name says so, and otherwise src. */
dnnl_status_t dnnl_eltwise_forward_desc_init(dnnl_eltwise_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                             dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* data, float alpha,
                                             float beta);
dnnl_status_t dnnl_eltwise_backward_desc_init(dnnl_eltwise_desc_t* desc, dnnl_alg_kind_t algorithm,
                                              const dnnl_memory_desc_t* diff_data, const dnnl_memory_desc_t* data,
                                              float alpha, float beta);

/* dst = src_0 `algorithm` src_1. All have one rank, and the sources broadcast. */
dnnl_status_t dnnl_binary_desc_init(dnnl_binary_desc_t* desc, dnnl_alg_kind_t algorithm,
                                    const dnnl_memory_desc_t* src_0, const dnnl_memory_desc_t* src_1,
                                    const dnnl_memory_desc_t* dst);

/* dst = the sum of scales[i] * sources[i]. A null `dst` has the type of the first source, and the format `any`. */
dnnl_status_t dnnl_sum_primitive_desc_create(dnnl_primitive_desc_t* pd, const dnnl_memory_desc_t* dst, int count,
                                             const float* scales, const dnnl_memory_desc_t* sources,
                                             const_dnnl_primitive_attr_t attr, dnnl_engine_t engine);
