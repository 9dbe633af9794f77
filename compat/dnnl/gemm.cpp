// The BLAS-like functions. All matrices are row-major.

#include <algorithm>
#include <string_view>

#include "dnnl/guard.hpp"
#include "tenon/matmul.hpp"

namespace tenon::onednn {
namespace {

char letter(char given, std::string_view choices, const char* name) {
  const char upper = 'a' <= given && given <= 'z' ? static_cast<char>(given - 'a' + 'A') : given;
  require(choices.find(upper) != std::string_view::npos, name, "it is '", given, "', which is none of ", choices);
  return upper;
}

/// A matrix of rows x columns, after any transposition.
Layout layout_of(Type type, int64_t rows, int64_t columns, bool transposed, int64_t pitch, const char* pitch_name) {
  const int64_t least = std::max<int64_t>(transposed ? rows : columns, 1);
  require(pitch >= least, pitch_name, "it is ", pitch, " but must be at least ", least);
  return {type, {rows, columns}, transposed ? Dims{1, pitch} : Dims{pitch, 1}};
}

template <class T>
struct Factor {
  const T* data;
  char transposition;
  int64_t pitch;
};

template <class A, class B, class C>
void gemm(int64_t m, int64_t n, int64_t k, Factor<A> a, Factor<B> b, C* c, int64_t ldc, const MatmulOptions& options) {
  Layout left = layout_of(type_of<A>, m, k, letter(a.transposition, "NT", "transa") == 'T', a.pitch, "lda");
  Layout right = layout_of(type_of<B>, k, n, letter(b.transposition, "NT", "transb") == 'T', b.pitch, "ldb");
  // As in BLAS, a and b are then not read.
  if (options.alpha == 0) {
    left = {type_of<A>, {m, 0}};
    right = {type_of<B>, {0, n}};
  }
  matmul({a.data, left}, {b.data, right}, {c, layout_of(type_of<C>, m, n, false, ldc, "ldc")}, options);
}

/// It holds views of the two zero points.
MatmulOptions integer_options(int64_t m, int64_t n, float alpha, float beta, const std::int32_t (&zero_points)[2],
                              char offsetc, const std::int32_t* co) {
  const char offsets = letter(offsetc, "FCR", "offsetc");
  MatmulOptions options{
      .bias = ConstView(co, {offsets == 'C' ? m : 1, offsets == 'R' ? n : 1}), .alpha = alpha, .beta = beta};
  if (zero_points[0] != 0) options.a_quantization.zero_point.emplace(&zero_points[0], Dims{});
  if (zero_points[1] != 0) options.b_quantization.zero_point.emplace(&zero_points[1], Dims{});
  return options;
}

}  // namespace

extern "C" {

dnnl_status_t dnnl_sgemm(char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                         int64_t lda, const float* b, int64_t ldb, float beta, float* c, int64_t ldc) {
  return guarded([&] {
    gemm<float, float>(m, n, k, {a, transa, lda}, {b, transb, ldb}, c, ldc, {.alpha = alpha, .beta = beta});
  });
}

// oneDNN exports it without declaring it, and clients declare it themselves.
dnnl_status_t dnnl_gemm_bf16bf16f32(char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha,
                                    const BFloat16* a, int64_t lda, const BFloat16* b, int64_t ldb, float beta,
                                    float* c, int64_t ldc) {
  return guarded([&] {
    gemm<BFloat16, BFloat16>(m, n, k, {a, transa, lda}, {b, transb, ldb}, c, ldc, {.alpha = alpha, .beta = beta});
  });
}

dnnl_status_t dnnl_gemm_u8s8s32(char transa, char transb, char offsetc, int64_t m, int64_t n, int64_t k, float alpha,
                                const uint8_t* a, int64_t lda, uint8_t ao, const int8_t* b, int64_t ldb, int8_t bo,
                                float beta, int32_t* c, int64_t ldc, const int32_t* co) {
  return guarded([&] {
    gemm<uint8_t, int8_t>(m, n, k, {a, transa, lda}, {b, transb, ldb}, c, ldc,
                          integer_options(m, n, alpha, beta, {ao, bo}, offsetc, co));
  });
}

dnnl_status_t dnnl_gemm_s8s8s32(char transa, char transb, char offsetc, int64_t m, int64_t n, int64_t k, float alpha,
                                const int8_t* a, int64_t lda, int8_t ao, const int8_t* b, int64_t ldb, int8_t bo,
                                float beta, int32_t* c, int64_t ldc, const int32_t* co) {
  return guarded([&] {
    gemm<int8_t, int8_t>(m, n, k, {a, transa, lda}, {b, transb, ldb}, c, ldc,
                         integer_options(m, n, alpha, beta, {ao, bo}, offsetc, co));
  });
}

}  // extern "C"
}  // namespace tenon::onednn
