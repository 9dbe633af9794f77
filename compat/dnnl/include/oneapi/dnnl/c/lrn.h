/* Local response normalisation. Part of dnnl.h. */
#pragma once

/* dst = src * (k + alpha / n * the sum of src^2 over a window)^-beta, where n is local_size to the power of the
 * window's axes. Neither direction has a workspace. */
dnnl_status_t dnnl_lrn_forward_desc_init(dnnl_lrn_desc_t* desc, dnnl_prop_kind_t prop_kind, dnnl_alg_kind_t algorithm,
                                         const dnnl_memory_desc_t* data, dnnl_dim_t local_size, float alpha, float beta,
                                         float k);
dnnl_status_t dnnl_lrn_backward_desc_init(dnnl_lrn_desc_t* desc, dnnl_alg_kind_t algorithm,
                                          const dnnl_memory_desc_t* diff_data, const dnnl_memory_desc_t* data,
                                          dnnl_dim_t local_size, float alpha, float beta, float k);
