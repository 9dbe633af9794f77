/* Concatenation and channel shuffle. Part of dnnl.h. */
#pragma once

/* dst = the sources, end to end along axis. A null dst has the type of the first source, and format any. */
dnnl_status_t dnnl_concat_primitive_desc_create(dnnl_primitive_desc_t* pd, const dnnl_memory_desc_t* dst, int count,
                                                int axis, const dnnl_memory_desc_t* sources,
                                                const_dnnl_primitive_attr_t attr, dnnl_engine_t engine);

/* Reads axis as a matrix with rows of group_size, and transposes it. The backward direction undoes that. */
dnnl_status_t dnnl_shuffle_forward_desc_init(dnnl_shuffle_desc_t* desc, dnnl_prop_kind_t prop_kind,
                                             const dnnl_memory_desc_t* data, int axis, dnnl_dim_t group_size);
dnnl_status_t dnnl_shuffle_backward_desc_init(dnnl_shuffle_desc_t* desc, const dnnl_memory_desc_t* diff_data, int axis,
                                              dnnl_dim_t group_size);
