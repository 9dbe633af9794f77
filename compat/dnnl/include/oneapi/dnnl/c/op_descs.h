/* What each primitive computes. Every struct starts with its kind, which is how a dnnl_op_desc_t is told apart. */
#pragma once

#include "oneapi/dnnl/c/memory_desc.h"

typedef void* dnnl_op_desc_t;
typedef const void* const_dnnl_op_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_memory_desc_t src_desc, diff_src_desc;
  dnnl_memory_desc_t weights_desc, diff_weights_desc;
  dnnl_memory_desc_t bias_desc, diff_bias_desc;
  dnnl_memory_desc_t dst_desc, diff_dst_desc;
  dnnl_data_type_t accum_data_type;
} dnnl_inner_product_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_memory_desc_t data_desc, weights_desc;
  dnnl_memory_desc_t diff_data_desc, diff_weights_desc;
} dnnl_prelu_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_memory_desc_t src_desc, weights_desc, bias_desc, dst_desc;
  dnnl_data_type_t accum_data_type;
} dnnl_matmul_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_alg_kind_t alg_kind;
  dnnl_memory_desc_t src_desc, diff_src_desc;
  dnnl_memory_desc_t weights_desc, diff_weights_desc;
  dnnl_memory_desc_t bias_desc, diff_bias_desc;
  dnnl_memory_desc_t dst_desc, diff_dst_desc;
  dnnl_dims_t strides, dilates, padding[2];
  dnnl_data_type_t accum_data_type;
} dnnl_convolution_desc_t, dnnl_deconvolution_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_memory_desc_t data_desc;
  int axis;
  dnnl_dim_t group_size;
} dnnl_shuffle_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_alg_kind_t alg_kind;
  dnnl_memory_desc_t data_desc, diff_data_desc;
  float alpha, beta;
} dnnl_eltwise_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_alg_kind_t alg_kind;
  dnnl_memory_desc_t src_desc[2], dst_desc;
} dnnl_binary_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_alg_kind_t alg_kind;
  dnnl_memory_desc_t src_desc, dst_desc;
  float p, eps;
} dnnl_reduction_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_memory_desc_t data_desc, diff_desc;
  int softmax_axis;
} dnnl_softmax_desc_t, dnnl_logsoftmax_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_memory_desc_t src_desc, diff_src_desc;
  int softmax_axis;
  dnnl_alg_kind_t alg_kind;
  dnnl_memory_desc_t dst_desc, diff_dst_desc;
} dnnl_softmax_v2_desc_t;

#define TENON_DNNL_POOLING_FIELDS                                      \
  dnnl_primitive_kind_t primitive_kind;                                \
  dnnl_prop_kind_t prop_kind;                                          \
  dnnl_alg_kind_t alg_kind;                                            \
  dnnl_memory_desc_t src_desc, diff_src_desc, dst_desc, diff_dst_desc; \
  dnnl_dims_t strides, kernel, padding[2];                             \
  dnnl_data_type_t accum_data_type

typedef struct {
  TENON_DNNL_POOLING_FIELDS;
} dnnl_pooling_desc_t;

typedef struct {
  TENON_DNNL_POOLING_FIELDS;
  dnnl_dims_t dilation;
} dnnl_pooling_v2_desc_t;

#undef TENON_DNNL_POOLING_FIELDS

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_alg_kind_t alg_kind;
  dnnl_memory_desc_t src_desc, diff_src_desc, dst_desc, diff_dst_desc;
  float factors[DNNL_MAX_NDIMS];
} dnnl_resampling_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_alg_kind_t alg_kind;
  dnnl_memory_desc_t data_desc, diff_data_desc;
  dnnl_dim_t local_size;
  float lrn_alpha, lrn_beta, lrn_k;
} dnnl_lrn_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_memory_desc_t data_desc, diff_data_desc, data_scaleshift_desc, diff_data_scaleshift_desc, stat_desc;
  float batch_norm_epsilon;
  unsigned flags;
} dnnl_batch_normalization_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_memory_desc_t data_desc, diff_data_desc, data_scaleshift_desc, diff_data_scaleshift_desc, stat_desc;
  float layer_norm_epsilon;
  unsigned flags;
} dnnl_layer_normalization_desc_t;

typedef struct {
  dnnl_primitive_kind_t primitive_kind;
  dnnl_prop_kind_t prop_kind;
  dnnl_alg_kind_t cell_kind;
  dnnl_rnn_direction_t direction;
  dnnl_memory_desc_t src_layer_desc, src_iter_desc, src_iter_c_desc;
  dnnl_memory_desc_t weights_layer_desc, weights_iter_desc, bias_desc;
  dnnl_memory_desc_t dst_layer_desc, dst_iter_desc, dst_iter_c_desc;
  dnnl_memory_desc_t weights_peephole_desc, weights_projection_desc;
  dnnl_memory_desc_t diff_src_layer_desc, diff_src_iter_desc, diff_src_iter_c_desc;
  dnnl_memory_desc_t diff_weights_layer_desc, diff_weights_iter_desc, diff_bias_desc;
  dnnl_memory_desc_t diff_dst_layer_desc, diff_dst_iter_desc, diff_dst_iter_c_desc;
  dnnl_memory_desc_t diff_weights_peephole_desc, diff_weights_projection_desc;
  unsigned flags;
  dnnl_alg_kind_t activation_kind;
  float alpha, beta;
} dnnl_rnn_desc_t;
