/* Memory descriptors and memory objects. Part of dnnl.h. */
#pragma once

size_t dnnl_data_type_size(dnnl_data_type_t type);

dnnl_status_t dnnl_memory_desc_init_by_tag(dnnl_memory_desc_t* desc, int ndims, const dnnl_dims_t dims,
                                           dnnl_data_type_t type, dnnl_format_tag_t tag);
/* Null `strides` mean dense and row-major. */
dnnl_status_t dnnl_memory_desc_init_by_strides(dnnl_memory_desc_t* desc, int ndims, const dnnl_dims_t dims,
                                               dnnl_data_type_t type, const dnnl_dims_t strides);
/* A box within `parent`, to be used with the parent's data handle. It must start on a block's boundary. */
dnnl_status_t dnnl_memory_desc_init_submemory(dnnl_memory_desc_t* desc, const dnnl_memory_desc_t* parent,
                                              const dnnl_dims_t dims, const dnnl_dims_t offsets);
/* The same elements in row-major order under another shape, where that moves no data. */
dnnl_status_t dnnl_memory_desc_reshape(dnnl_memory_desc_t* desc, const dnnl_memory_desc_t* from, int ndims,
                                       const dnnl_dims_t dims);
/* Axis i of `from` becomes axis permutation[i]. */
dnnl_status_t dnnl_memory_desc_permute_axes(dnnl_memory_desc_t* desc, const dnnl_memory_desc_t* from,
                                            const int* permutation);
int dnnl_memory_desc_equal(const dnnl_memory_desc_t* a, const dnnl_memory_desc_t* b);
/* The bytes to allocate. Zero for `any`, and for a sub-memory that starts inside its parent. */
size_t dnnl_memory_desc_get_size(const dnnl_memory_desc_t* desc);

/* `handle` is the caller's buffer, DNNL_MEMORY_ALLOCATE or DNNL_MEMORY_NONE. */
dnnl_status_t dnnl_memory_create(dnnl_memory_t* memory, const dnnl_memory_desc_t* desc, dnnl_engine_t engine,
                                 void* handle);
dnnl_status_t dnnl_memory_get_memory_desc(const_dnnl_memory_t memory, const dnnl_memory_desc_t** desc);
dnnl_status_t dnnl_memory_get_engine(const_dnnl_memory_t memory, dnnl_engine_t* engine);
dnnl_status_t dnnl_memory_get_data_handle(const_dnnl_memory_t memory, void** handle);
dnnl_status_t dnnl_memory_set_data_handle(dnnl_memory_t memory, void* handle);
dnnl_status_t dnnl_memory_set_data_handle_v2(dnnl_memory_t memory, void* handle, dnnl_stream_t stream);
/* Lends the data to the host until it is unmapped. */
dnnl_status_t dnnl_memory_map_data(const_dnnl_memory_t memory, void** mapped);
dnnl_status_t dnnl_memory_unmap_data(const_dnnl_memory_t memory, void* mapped);
dnnl_status_t dnnl_memory_destroy(dnnl_memory_t memory);
