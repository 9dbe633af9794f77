/* Attributes and post-ops. Part of dnnl.h.
 *
 * Bit i of a mask says that the values vary along axis i. Setters copy; a getter's pointers last until the next change.
 */
#pragma once

dnnl_status_t dnnl_primitive_attr_create(dnnl_primitive_attr_t* attr);
dnnl_status_t dnnl_primitive_attr_clone(dnnl_primitive_attr_t* attr, const_dnnl_primitive_attr_t original);
dnnl_status_t dnnl_primitive_attr_destroy(dnnl_primitive_attr_t attr);

dnnl_status_t dnnl_primitive_attr_set_fpmath_mode(dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t mode);
dnnl_status_t dnnl_primitive_attr_get_fpmath_mode(const_dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t* mode);
/* Tenon keeps its own scratch in either mode, and asks for a scratchpad of size 0. */
dnnl_status_t dnnl_primitive_attr_set_scratchpad_mode(dnnl_primitive_attr_t attr, dnnl_scratchpad_mode_t mode);
dnnl_status_t dnnl_primitive_attr_get_scratchpad_mode(const_dnnl_primitive_attr_t attr, dnnl_scratchpad_mode_t* mode);

dnnl_status_t dnnl_primitive_attr_set_output_scales(dnnl_primitive_attr_t attr, dnnl_dim_t count, int mask,
                                                    const float* scales);
dnnl_status_t dnnl_primitive_attr_get_output_scales(const_dnnl_primitive_attr_t attr, dnnl_dim_t* count, int* mask,
                                                    const float** scales);
dnnl_status_t dnnl_primitive_attr_set_scales(dnnl_primitive_attr_t attr, int arg, dnnl_dim_t count, int mask,
                                             const float* scales);
dnnl_status_t dnnl_primitive_attr_get_scales(dnnl_primitive_attr_t attr, int arg, dnnl_dim_t* count, int* mask,
                                             const float** scales);
dnnl_status_t dnnl_primitive_attr_set_zero_points(dnnl_primitive_attr_t attr, int arg, dnnl_dim_t count, int mask,
                                                  const int32_t* zero_points);
dnnl_status_t dnnl_primitive_attr_get_zero_points(const_dnnl_primitive_attr_t attr, int arg, dnnl_dim_t* count,
                                                  int* mask, const int32_t** zero_points);

dnnl_status_t dnnl_primitive_attr_set_rnn_data_qparams(dnnl_primitive_attr_t attr, float scale, float shift);
dnnl_status_t dnnl_primitive_attr_get_rnn_data_qparams(const_dnnl_primitive_attr_t attr, float* scale, float* shift);
dnnl_status_t dnnl_primitive_attr_set_rnn_weights_qparams(dnnl_primitive_attr_t attr, dnnl_dim_t count, int mask,
                                                          const float* scales);
dnnl_status_t dnnl_primitive_attr_get_rnn_weights_qparams(const_dnnl_primitive_attr_t attr, dnnl_dim_t* count,
                                                          int* mask, const float** scales);
dnnl_status_t dnnl_primitive_attr_set_rnn_weights_projection_qparams(dnnl_primitive_attr_t attr, dnnl_dim_t count,
                                                                     int mask, const float* scales);
dnnl_status_t dnnl_primitive_attr_get_rnn_weights_projection_qparams(const_dnnl_primitive_attr_t attr,
                                                                     dnnl_dim_t* count, int* mask,
                                                                     const float** scales);

dnnl_status_t dnnl_primitive_attr_set_post_ops(dnnl_primitive_attr_t attr, const_dnnl_post_ops_t post_ops);
dnnl_status_t dnnl_primitive_attr_get_post_ops(const_dnnl_primitive_attr_t attr, const_dnnl_post_ops_t* post_ops);

/* Up to 32 steps, applied in order to a primitive's result x. */
dnnl_status_t dnnl_post_ops_create(dnnl_post_ops_t* post_ops);
dnnl_status_t dnnl_post_ops_destroy(dnnl_post_ops_t post_ops);
int dnnl_post_ops_len(const_dnnl_post_ops_t post_ops);
dnnl_primitive_kind_t dnnl_post_ops_get_kind(const_dnnl_post_ops_t post_ops, int index);

/* x += scale * (the old dst, read as `type`, - zero_point) */
dnnl_status_t dnnl_post_ops_append_sum(dnnl_post_ops_t post_ops, float scale);
dnnl_status_t dnnl_post_ops_append_sum_v2(dnnl_post_ops_t post_ops, float scale, dnnl_data_type_t type);
dnnl_status_t dnnl_post_ops_append_sum_v3(dnnl_post_ops_t post_ops, float scale, int32_t zero_point,
                                          dnnl_data_type_t type);
dnnl_status_t dnnl_post_ops_get_params_sum(const_dnnl_post_ops_t post_ops, int index, float* scale);
dnnl_status_t dnnl_post_ops_get_params_sum_v2(const_dnnl_post_ops_t post_ops, int index, float* scale,
                                              dnnl_data_type_t* type);
dnnl_status_t dnnl_post_ops_get_params_sum_v3(const_dnnl_post_ops_t post_ops, int index, float* scale,
                                              int32_t* zero_point, dnnl_data_type_t* type);

/* x = scale * algorithm(x, alpha, beta) */
dnnl_status_t dnnl_post_ops_append_eltwise(dnnl_post_ops_t post_ops, float scale, dnnl_alg_kind_t algorithm,
                                           float alpha, float beta);
dnnl_status_t dnnl_post_ops_get_params_eltwise(const_dnnl_post_ops_t post_ops, int index, float* scale,
                                               dnnl_alg_kind_t* algorithm, float* alpha, float* beta);

/* x = algorithm(x, operand) */
dnnl_status_t dnnl_post_ops_append_binary(dnnl_post_ops_t post_ops, dnnl_alg_kind_t algorithm,
                                          const dnnl_memory_desc_t* operand);
dnnl_status_t dnnl_post_ops_get_params_binary(const_dnnl_post_ops_t post_ops, int index, dnnl_alg_kind_t* algorithm,
                                              const dnnl_memory_desc_t** operand);

/* x = x > 0 ? x : slopes * x, with f32 slopes */
dnnl_status_t dnnl_post_ops_append_prelu(dnnl_post_ops_t post_ops, int mask);
dnnl_status_t dnnl_post_ops_get_params_prelu(const_dnnl_post_ops_t post_ops, int index, int* mask);

/* x = a depthwise convolution of x. The short forms have a kernel of 3, a padding of 1, and the stride in their name.
 */
dnnl_status_t dnnl_post_ops_append_dw(dnnl_post_ops_t post_ops, dnnl_data_type_t weights_type,
                                      dnnl_data_type_t bias_type, dnnl_data_type_t dst_type, dnnl_dim_t kernel,
                                      dnnl_dim_t stride, dnnl_dim_t padding, dnnl_dim_t count, int mask,
                                      const float* scales);
dnnl_status_t dnnl_post_ops_get_params_dw(const_dnnl_post_ops_t post_ops, int index, dnnl_data_type_t* weights_type,
                                          dnnl_data_type_t* bias_type, dnnl_data_type_t* dst_type, dnnl_dim_t* kernel,
                                          dnnl_dim_t* stride, dnnl_dim_t* padding, dnnl_dim_t* count, int* mask,
                                          const float** scales);
dnnl_status_t dnnl_post_ops_append_dw_k3s1p1(dnnl_post_ops_t post_ops, dnnl_data_type_t weights_type,
                                             dnnl_data_type_t bias_type, dnnl_data_type_t dst_type, dnnl_dim_t count,
                                             int mask, const float* scales);
dnnl_status_t dnnl_post_ops_append_dw_k3s2p1(dnnl_post_ops_t post_ops, dnnl_data_type_t weights_type,
                                             dnnl_data_type_t bias_type, dnnl_data_type_t dst_type, dnnl_dim_t count,
                                             int mask, const float* scales);
dnnl_status_t dnnl_post_ops_get_params_dw_k3s1p1(const_dnnl_post_ops_t post_ops, int index,
                                                 dnnl_data_type_t* weights_type, dnnl_data_type_t* bias_type,
                                                 dnnl_data_type_t* dst_type, dnnl_dim_t* count, int* mask,
                                                 const float** scales);
dnnl_status_t dnnl_post_ops_get_params_dw_k3s2p1(const_dnnl_post_ops_t post_ops, int index,
                                                 dnnl_data_type_t* weights_type, dnnl_data_type_t* bias_type,
                                                 dnnl_data_type_t* dst_type, dnnl_dim_t* count, int* mask,
                                                 const float** scales);
