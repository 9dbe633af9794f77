/* Normalisation: dst = (src - mean) / sqrt(variance + epsilon) * scale + shift. Part of dnnl.h.
 *
 * `flags` are those of dnnl_normalization_flags_t. Backward, `prop_kind` is dnnl_backward, or dnnl_backward_data to
 * leave out the gradients of the scale and the shift. */
#pragma once

/* Statistics, scale and shift have one value for each position on axis 1. */
dnnl_status_t dnnl_batch_normalization_forward_desc_init(dnnl_batch_normalization_desc_t* desc,
                                                         dnnl_prop_kind_t prop_kind, const dnnl_memory_desc_t* data,
                                                         float epsilon, unsigned flags);
dnnl_status_t dnnl_batch_normalization_backward_desc_init(dnnl_batch_normalization_desc_t* desc,
                                                          dnnl_prop_kind_t prop_kind,
                                                          const dnnl_memory_desc_t* diff_data,
                                                          const dnnl_memory_desc_t* data, float epsilon,
                                                          unsigned flags);

/* Scale and shift run along the last axis, and the statistics have all the others. A null `stat` means `any`. */
dnnl_status_t dnnl_layer_normalization_forward_desc_init(dnnl_layer_normalization_desc_t* desc,
                                                         dnnl_prop_kind_t prop_kind, const dnnl_memory_desc_t* data,
                                                         const dnnl_memory_desc_t* stat, float epsilon, unsigned flags);
dnnl_status_t dnnl_layer_normalization_backward_desc_init(
    dnnl_layer_normalization_desc_t* desc, dnnl_prop_kind_t prop_kind, const dnnl_memory_desc_t* diff_data,
    const dnnl_memory_desc_t* data, const dnnl_memory_desc_t* stat, float epsilon, unsigned flags);
