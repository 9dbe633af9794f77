/* Softmax and its logarithm along one axis. The gradients are computed from dst. Part of dnnl.h. */
#pragma once

/* dst = exp(src) / sum(exp(src)) */
dnnl_status_t dnnl_softmax_forward_desc_init(dnnl_softmax_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                             const dnnl_memory_desc_t* data, int axis);
dnnl_status_t dnnl_softmax_backward_desc_init(dnnl_softmax_desc_t* desc, const dnnl_memory_desc_t* diff_data,
                                              const dnnl_memory_desc_t* data, int axis);

/* dst = src - log(sum(exp(src))) */
dnnl_status_t dnnl_logsoftmax_forward_desc_init(dnnl_logsoftmax_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                const dnnl_memory_desc_t* data, int axis);
dnnl_status_t dnnl_logsoftmax_backward_desc_init(dnnl_logsoftmax_desc_t* desc, const dnnl_memory_desc_t* diff_data,
                                                 const dnnl_memory_desc_t* data, int axis);

/* Either, by dnnl_softmax_accurate or dnnl_softmax_log, with a type and a layout for each tensor. */
dnnl_status_t dnnl_softmax_v2_forward_desc_init(dnnl_softmax_v2_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                                dnnl_alg_kind_t algorithm, const dnnl_memory_desc_t* src,
                                                const dnnl_memory_desc_t* dst, int axis);
dnnl_status_t dnnl_softmax_v2_backward_desc_init(dnnl_softmax_v2_desc_t* desc, dnnl_alg_kind_t algorithm,
                                                 const dnnl_memory_desc_t* diff_src, const dnnl_memory_desc_t* diff_dst,
                                                 const dnnl_memory_desc_t* dst, int axis);
