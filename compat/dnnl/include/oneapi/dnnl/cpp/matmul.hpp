#pragma once

#include "oneapi/dnnl/cpp/family.hpp"

namespace dnnl {

/// dst[batch..., m, n] = bias[batch..., m, n] + sum over k of src[batch..., m, k] * weights[batch..., k, n]
struct matmul : public primitive {
  struct desc {
    dnnl_matmul_desc_t data;

    desc(const memory::desc& src, const memory::desc& weights, const memory::desc& bias, const memory::desc& dst) {
      tenon_detail::describe(dnnl_matmul_desc_init, data, src, weights, bias, dst);
    }
    desc(const memory::desc& src, const memory::desc& weights, const memory::desc& dst)
        : desc(src, weights, memory::desc(), dst) {}
  };

  TENON_DNNL_PRIMITIVE(matmul, tenon_bases::with_bias<tenon_bases::undirected_pd<desc, kind::matmul>>)
};

// The functions of c/gemm.h.

inline status sgemm(char transa, char transb, dnnl_dim_t m, dnnl_dim_t n, dnnl_dim_t k, float alpha, const float* a,
                    dnnl_dim_t lda, const float* b, dnnl_dim_t ldb, float beta, float* c, dnnl_dim_t ldc) {
  return static_cast<status>(dnnl_sgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));
}

inline status gemm_u8s8s32(char transa, char transb, char offsetc, dnnl_dim_t m, dnnl_dim_t n, dnnl_dim_t k,
                           float alpha, const uint8_t* a, dnnl_dim_t lda, uint8_t ao, const int8_t* b, dnnl_dim_t ldb,
                           int8_t bo, float beta, int32_t* c, dnnl_dim_t ldc, const int32_t* co) {
  return static_cast<status>(
      dnnl_gemm_u8s8s32(transa, transb, offsetc, m, n, k, alpha, a, lda, ao, b, ldb, bo, beta, c, ldc, co));
}

inline status gemm_s8s8s32(char transa, char transb, char offsetc, dnnl_dim_t m, dnnl_dim_t n, dnnl_dim_t k,
                           float alpha, const int8_t* a, dnnl_dim_t lda, int8_t ao, const int8_t* b, dnnl_dim_t ldb,
                           int8_t bo, float beta, int32_t* c, dnnl_dim_t ldc, const int32_t* co) {
  return static_cast<status>(
      dnnl_gemm_s8s8s32(transa, transb, offsetc, m, n, k, alpha, a, lda, ao, b, ldb, bo, beta, c, ldc, co));
}

}  // namespace dnnl
