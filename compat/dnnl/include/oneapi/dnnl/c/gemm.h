/* Matrix products on the CPU, in the manner of BLAS but row-major. Part of dnnl.h.
 *
 * a is m x k and b is k x n, each after a transposition if its letter is 'T' and not 'N'. lda, ldb and ldc are the
 * distances between the rows as stored. c is not read if beta is 0, nor a and b if alpha is. */
#pragma once

/* c = alpha * a * b + beta * c */
dnnl_status_t dnnl_sgemm(char transa, char transb, dnnl_dim_t m, dnnl_dim_t n, dnnl_dim_t k, float alpha,
                         const float* a, dnnl_dim_t lda, const float* b, dnnl_dim_t ldb, float beta, float* c,
                         dnnl_dim_t ldc);

/* c = alpha * (a - ao) * (b - bo) + beta * c + co
 *
 * co is one value if offsetc is 'F', a column of m if it is 'C', and a row of n if it is 'R'. */
dnnl_status_t dnnl_gemm_u8s8s32(char transa, char transb, char offsetc, dnnl_dim_t m, dnnl_dim_t n, dnnl_dim_t k,
                                float alpha, const uint8_t* a, dnnl_dim_t lda, uint8_t ao, const int8_t* b,
                                dnnl_dim_t ldb, int8_t bo, float beta, int32_t* c, dnnl_dim_t ldc, const int32_t* co);
dnnl_status_t dnnl_gemm_s8s8s32(char transa, char transb, char offsetc, dnnl_dim_t m, dnnl_dim_t n, dnnl_dim_t k,
                                float alpha, const int8_t* a, dnnl_dim_t lda, int8_t ao, const int8_t* b,
                                dnnl_dim_t ldb, int8_t bo, float beta, int32_t* c, dnnl_dim_t ldc, const int32_t* co);
