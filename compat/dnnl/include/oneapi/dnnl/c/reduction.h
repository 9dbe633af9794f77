/* Reductions. Part of dnnl.h. */
#pragma once

/* Reduces src over the axes on which dst has size 1. Only the norms read p and eps. */
dnnl_status_t dnnl_reduction_desc_init(dnnl_reduction_desc_t* desc, dnnl_alg_kind_t algorithm,
                                       const dnnl_memory_desc_t* src, const dnnl_memory_desc_t* dst, float p,
                                       float eps);
