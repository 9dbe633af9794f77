/* The enums. Where one has a table, the table also feeds its C++ twin and its names. */
#pragma once

#include "oneapi/dnnl/c/format_tags.h"

/* clang-format off */

#define TENON_DNNL_STATUSES(X) \
  X(success, 0) X(out_of_memory, 1) X(invalid_arguments, 2) X(unimplemented, 3) X(iterator_ends, 4) \
  X(runtime_error, 5) X(not_required, 6)

#define TENON_DNNL_DATA_TYPES(X) X(f16, 1) X(bf16, 2) X(f32, 3) X(s32, 4) X(s8, 5) X(u8, 6)

#define TENON_DNNL_PROP_KINDS(X) \
  X(forward_training, 64) X(forward_inference, 96) X(backward, 128) X(backward_data, 160) X(backward_weights, 192) \
  X(backward_bias, 193) X(forward, 64) X(forward_scoring, 96)

#define TENON_DNNL_PRIMITIVE_KINDS(X) \
  X(reorder, 1) X(shuffle, 2) X(concat, 3) X(sum, 4) X(convolution, 5) X(deconvolution, 6) X(eltwise, 7) \
  X(softmax, 8) X(pooling, 9) X(lrn, 10) X(batch_normalization, 11) X(layer_normalization, 12) X(inner_product, 13) \
  X(rnn, 14) X(gemm, 15) X(binary, 16) X(logsoftmax, 17) X(matmul, 18) X(resampling, 19) X(pooling_v2, 20) \
  X(reduction, 21) X(prelu, 22) X(softmax_v2, 23)

#define TENON_DNNL_ALGORITHMS(X) \
  X(convolution_direct, 0x1) X(convolution_winograd, 0x2) X(convolution_auto, 0x3) \
  X(deconvolution_direct, 0xa) X(deconvolution_winograd, 0xb) \
  X(eltwise_clip_v2, 0x10) X(eltwise_relu, 0x1f) X(eltwise_pow, 0x20) X(eltwise_tanh, 0x2f) X(eltwise_gelu_erf, 0x30) \
  X(eltwise_elu, 0x3f) X(eltwise_round, 0x40) X(eltwise_square, 0x4f) X(eltwise_logsigmoid, 0x50) \
  X(eltwise_abs, 0x5f) X(eltwise_mish, 0x60) X(eltwise_sqrt, 0x6f) X(eltwise_hardswish, 0x70) X(eltwise_linear, 0x7f) \
  X(eltwise_bounded_relu, 0x8f) X(eltwise_soft_relu, 0x9f) X(eltwise_logistic, 0xaf) X(eltwise_exp, 0xbf) \
  X(eltwise_gelu_tanh, 0xcf) X(eltwise_gelu, 0xcf) X(eltwise_swish, 0xdf) X(eltwise_log, 0xef) X(eltwise_clip, 0xff) \
  X(eltwise_relu_use_dst_for_bwd, 0x100) X(eltwise_tanh_use_dst_for_bwd, 0x101) X(eltwise_elu_use_dst_for_bwd, 0x102) \
  X(eltwise_sqrt_use_dst_for_bwd, 0x103) X(eltwise_logistic_use_dst_for_bwd, 0x104) \
  X(eltwise_exp_use_dst_for_bwd, 0x105) X(eltwise_clip_v2_use_dst_for_bwd, 0x106) \
  X(pooling_max, 0x1ff) X(pooling_avg_include_padding, 0x2ff) X(pooling_avg_exclude_padding, 0x3ff) \
  X(pooling_avg, 0x3ff) X(lrn_across_channels, 0xaff) X(lrn_within_channel, 0xbff) \
  X(vanilla_rnn, 0x1fff) X(vanilla_lstm, 0x2fff) X(vanilla_gru, 0x3fff) X(lbr_gru, 0x4fff) X(vanilla_augru, 0x5fff) \
  X(lbr_augru, 0x6fff) \
  X(binary_add, 0x1fff0) X(binary_mul, 0x1fff1) X(binary_max, 0x1fff2) X(binary_min, 0x1fff3) X(binary_div, 0x1fff4) \
  X(binary_sub, 0x1fff5) X(binary_ge, 0x1fff6) X(binary_gt, 0x1fff7) X(binary_le, 0x1fff8) X(binary_lt, 0x1fff9) \
  X(binary_eq, 0x1fffa) X(binary_ne, 0x1fffb) X(resampling_nearest, 0x2fff0) X(resampling_linear, 0x2fff1) \
  X(reduction_max, 0x2fff2) X(reduction_min, 0x2fff3) X(reduction_sum, 0x2fff4) X(reduction_mul, 0x2fff5) \
  X(reduction_mean, 0x2fff6) X(reduction_norm_lp_max, 0x2fff7) X(reduction_norm_lp_sum, 0x2fff8) \
  X(reduction_norm_lp_power_p_max, 0x2fff9) X(reduction_norm_lp_power_p_sum, 0x2fffa) \
  X(softmax_accurate, 0x30000) X(softmax_log, 0x30001)

#define TENON_DNNL_RNN_DIRECTIONS(X) \
  X(unidirectional_left2right, 0) X(unidirectional_right2left, 1) X(bidirectional_concat, 2) X(bidirectional_sum, 3) \
  X(unidirectional, 0)

#define TENON_DNNL_QUERIES(X) \
  X(undef, 0) X(engine, 1) X(primitive_kind, 2) X(num_of_inputs_s32, 3) X(num_of_outputs_s32, 4) \
  X(time_estimate_f64, 5) X(memory_consumption_s64, 6) X(scratchpad_engine, 7) X(impl_info_str, 8) \
  X(reorder_src_engine, 9) X(reorder_dst_engine, 10) X(prop_kind, 11) X(cache_blob_id_size_s64, 12) \
  X(cache_blob_id, 13) \
  X(some_d, 64) X(op_d, 65) X(convolution_d, 66) X(deconvolution_d, 67) X(shuffle_d, 68) X(eltwise_d, 69) \
  X(softmax_d, 70) X(pooling_d, 71) X(lrn_d, 72) X(batch_normalization_d, 73) X(layer_normalization_d, 74) \
  X(inner_product_d, 75) X(rnn_d, 76) X(gemm_d, 77) X(binary_d, 78) X(logsoftmax_d, 79) X(matmul_d, 80) \
  X(resampling_d, 81) X(pooling_v2_d, 82) X(reduction_d, 83) X(prelu_d, 84) X(softmax_v2_d, 85) \
  X(some_md, 128) X(src_md, 129) X(diff_src_md, 130) X(weights_md, 131) X(diff_weights_md, 132) X(dst_md, 133) \
  X(diff_dst_md, 134) X(workspace_md, 135) X(scratchpad_md, 136) X(exec_arg_md, 255)

#define TENON_DNNL_CPU_ISAS(X) \
  X(all, 0x0) X(sse41, 0x1) X(avx, 0x3) X(avx2, 0x7) X(avx512_mic, 0xf) X(avx512_mic_4ops, 0x1f) X(avx512_core, 0x27) \
  X(avx512_core_vnni, 0x67) X(avx512_core_bf16, 0xe7) X(avx512_core_amx, 0x3e7) X(avx2_vnni, 0x407)

#define TENON_DNNL_ENTRY(name, value) dnnl_##name = (value),
#define TENON_DNNL_QUERY(name, value) dnnl_query_##name = (value),
#define TENON_DNNL_CPU_ISA(name, value) dnnl_cpu_isa_##name = (value),
#define TENON_DNNL_TAG(name) dnnl_##name,
#define TENON_DNNL_ALIAS(name, tag) dnnl_##name = dnnl_##tag,

typedef enum { TENON_DNNL_STATUSES(TENON_DNNL_ENTRY) } dnnl_status_t;
typedef enum { dnnl_data_type_undef, TENON_DNNL_DATA_TYPES(TENON_DNNL_ENTRY) } dnnl_data_type_t;
typedef enum { dnnl_prop_kind_undef, TENON_DNNL_PROP_KINDS(TENON_DNNL_ENTRY) } dnnl_prop_kind_t;
typedef enum { dnnl_alg_kind_undef, TENON_DNNL_ALGORITHMS(TENON_DNNL_ENTRY) } dnnl_alg_kind_t;
typedef enum { TENON_DNNL_RNN_DIRECTIONS(TENON_DNNL_ENTRY) } dnnl_rnn_direction_t;
typedef enum { TENON_DNNL_QUERIES(TENON_DNNL_QUERY) dnnl_query_max = 0x7fff } dnnl_query_t;
typedef enum { TENON_DNNL_CPU_ISAS(TENON_DNNL_CPU_ISA) } dnnl_cpu_isa_t;

typedef enum {
  dnnl_undefined_primitive,
  TENON_DNNL_PRIMITIVE_KINDS(TENON_DNNL_ENTRY)
  dnnl_primitive_kind_max = 0x7fff
} dnnl_primitive_kind_t;

typedef enum {
  dnnl_format_tag_undef,
  dnnl_format_tag_any, /* The primitive chooses. */
  TENON_DNNL_LAYOUT_TAGS(TENON_DNNL_TAG)
  dnnl_format_tag_last,
  TENON_DNNL_TAG_ALIASES(TENON_DNNL_ALIAS)
} dnnl_format_tag_t;

#undef TENON_DNNL_ENTRY
#undef TENON_DNNL_QUERY
#undef TENON_DNNL_CPU_ISA
#undef TENON_DNNL_TAG
#undef TENON_DNNL_ALIAS

/* clang-format on */

typedef enum { dnnl_any_engine, dnnl_cpu, dnnl_gpu } dnnl_engine_kind_t;
typedef enum { dnnl_scratchpad_mode_library, dnnl_scratchpad_mode_user } dnnl_scratchpad_mode_t;
typedef enum { dnnl_rnn_flags_undef } dnnl_rnn_flags_t;
typedef enum { dnnl_cpu_isa_no_hints, dnnl_cpu_isa_prefer_ymm } dnnl_cpu_isa_hints_t;

typedef enum {
  dnnl_fpmath_mode_strict,
  dnnl_fpmath_mode_bf16,
  dnnl_fpmath_mode_f16,
  dnnl_fpmath_mode_any
} dnnl_fpmath_mode_t;

typedef enum {
  dnnl_stream_in_order = 0x1,
  dnnl_stream_out_of_order = 0x2,
  dnnl_stream_default_flags = dnnl_stream_in_order
} dnnl_stream_flags_t;

typedef enum {
  dnnl_normalization_flags_none = 0x0,
  dnnl_use_global_stats = 0x1,
  dnnl_use_scaleshift = 0x2,
  dnnl_fuse_norm_relu = 0x4,
  dnnl_use_scale = 0x8,
  dnnl_use_shift = 0x10
} dnnl_normalization_flags_t;
