// cublasLtMatmul as its header describes it: a naive column-major product that refuses what the real one may refuse.

#include <cublasLt.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>

#include "emulator.hpp"

namespace {

struct Matrix {
  cudaDataType_t type;
  int64_t rows;
  int64_t columns;
  int64_t pitch;
  std::int32_t batch = 1;
  int64_t batch_stride = 0;

  template <class Void>
  Void* at(Void* data, int64_t index) const {
    return const_cast<char*>(static_cast<const char*>(data)) + index * batch_stride * (type == CUDA_R_32F ? 4 : 2);
  }

  float get(const void* data, int64_t row, int64_t column) const {
    const int64_t i = row + column * pitch;
    if (type == CUDA_R_16F) return __half2float(static_cast<const __half*>(data)[i]);
    return type == CUDA_R_32F ? static_cast<const float*>(data)[i]
                              : __bfloat162float(static_cast<const __nv_bfloat16*>(data)[i]);
  }

  void set(void* data, int64_t row, int64_t column, float value) const {
    const int64_t i = row + column * pitch;
    if (type == CUDA_R_32F) static_cast<float*>(data)[i] = value;
    if (type == CUDA_R_16F) static_cast<__half*>(data)[i] = __float2half_rn(value);
    if (type == CUDA_R_16BF) static_cast<__nv_bfloat16*>(data)[i] = __float2bfloat16_rn(value);
  }
};

struct Product {
  cublasComputeType_t compute;
  cublasOperation_t a = CUBLAS_OP_N;
  cublasOperation_t b = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
};

struct Preference {
  std::uint64_t workspace = 0;
  std::uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::uint32_t alignments[4] = {256, 256, 256, 256};
};

/// A chosen kernel is as demanding as the preferences allowed.
struct Algorithm {
  Preference allowed;
  std::uintptr_t bias_alignment;
  std::size_t workspace;
};

template <class T, class Opaque>
T& as(Opaque* opaque) {
  static_assert(sizeof(T) <= sizeof(Opaque));
  return *std::launder(reinterpret_cast<T*>(opaque));
}

template <class T>
cublasStatus_t assign(T& field, const void* value, size_t size) {
  if (size != sizeof(T)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&field, value, size);
  return CUBLAS_STATUS_SUCCESS;
}

bool is_aligned(const void* pointer, std::uintptr_t alignment) {
  return reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0;
}

bool fit_together(const Product& product, const Matrix& a, const Matrix& b, const Matrix& d) {
  const auto valid = [&](const Matrix& matrix) {
    return matrix.rows > 0 && matrix.columns > 0 && matrix.pitch >= matrix.rows && matrix.batch == d.batch &&
           matrix.batch_stride >= 0;
  };
  if (d.batch < 1 || d.batch > 65535 || (d.batch > 1 && d.batch_stride == 0)) return false;
  const auto [m, depth] = product.a == CUBLAS_OP_N ? std::pair(a.rows, a.columns) : std::pair(a.columns, a.rows);
  const auto [k, n] = product.b == CUBLAS_OP_N ? std::pair(b.rows, b.columns) : std::pair(b.columns, b.rows);
  return valid(a) && valid(b) && valid(d) && depth == k && m == d.rows && n == d.columns && a.type == b.type &&
         (d.type == a.type || d.type == CUDA_R_32F) && (product.compute == CUBLAS_COMPUTE_32F || a.type == CUDA_R_32F);
}

}  // namespace

const char* cublasLtGetStatusString(cublasStatus_t /*status*/) { return "the emulated cuBLASLt refused its arguments"; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return cudaMalloc(reinterpret_cast<void**>(handle), 1) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                                        : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t /*size*/, cudaDataType type,
                                                 uint64_t rows, uint64_t columns, int64_t pitch) {
  new (layout) Matrix{type, static_cast<int64_t>(rows), static_cast<int64_t>(columns), pitch};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t opaque, cublasLtMatrixLayoutAttribute_t what,
                                                const void* value, size_t size) {
  auto& matrix = as<Matrix>(opaque);
  if (what == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) return assign(matrix.batch, value, size);
  if (what == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) return assign(matrix.batch_stride, value, size);
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t product, size_t /*size*/,
                                               cublasComputeType_t compute, cudaDataType_t scale) {
  new (product) Product{compute};
  return scale == CUDA_R_32F ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference, size_t /*size*/) {
  new (preference) Preference;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t opaque, cublasLtMatmulDescAttributes_t what,
                                              const void* value, size_t size) {
  auto& product = as<Product>(opaque);
  if (what == CUBLASLT_MATMUL_DESC_TRANSA) return assign(product.a, value, size);
  if (what == CUBLASLT_MATMUL_DESC_TRANSB) return assign(product.b, value, size);
  if (what == CUBLASLT_MATMUL_DESC_EPILOGUE) return assign(product.epilogue, value, size);
  return what == CUBLASLT_MATMUL_DESC_BIAS_POINTER ? assign(product.bias, value, size) : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t opaque,
                                                    cublasLtMatmulPreferenceAttributes_t what, const void* value,
                                                    size_t size) {
  auto& preference = as<Preference>(opaque);
  if (what == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES) return assign(preference.workspace, value, size);
  if (what == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK) return assign(preference.reductions, value, size);
  const unsigned matrix = what - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
  return matrix < 4 ? assign(preference.alignments[matrix], value, size) : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int /*wanted*/,
                                              cublasLtMatmulHeuristicResult_t results[], int* found) {
  const auto& product = as<Product>(operation);
  const auto& allowed = as<Preference>(preference);
  if (!fit_together(product, as<Matrix>(a), as<Matrix>(b), as<Matrix>(d))) return CUBLAS_STATUS_INVALID_VALUE;
  if (allowed.reductions != CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)
    emulator::fault("a split sum could be rounded twice");
  // Nothing promises an epilogue for every shape, so some have none here.
  if (product.epilogue != CUBLASLT_EPILOGUE_DEFAULT && as<Matrix>(d).rows % 5 == 1) return CUBLAS_STATUS_NOT_SUPPORTED;

  const auto bias = reinterpret_cast<std::uintptr_t>(product.bias) | 256;
  results[0].workspaceSize = as<Matrix>(d).columns % 2 == 0 ? std::min<std::size_t>(allowed.workspace, 4096) : 0;
  new (&results[0].algo) Algorithm{allowed, bias & -bias, results[0].workspaceSize};
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation, const void* alpha,
                              const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t workspace_size,
                              cudaStream_t stream) {
  const Product product = as<Product>(operation);
  const Algorithm& needs = as<const Algorithm>(algorithm);
  const Matrix left = as<Matrix>(a_layout), right = as<Matrix>(b_layout), old = as<Matrix>(c_layout),
               result = as<Matrix>(d_layout);
  const auto all_aligned = [&](const Matrix& matrix, const void* data, int which) {
    const std::uint32_t alignment = needs.allowed.alignments[which];
    return is_aligned(data, alignment) && is_aligned(matrix.at(data, matrix.batch > 1 ? 1 : 0), alignment);
  };
  if (!all_aligned(left, a, 0) || !all_aligned(right, b, 1) || !all_aligned(old, c, 2) || !all_aligned(result, d, 3) ||
      !is_aligned(product.bias, needs.bias_alignment) || !is_aligned(workspace, 256) ||
      workspace_size < needs.workspace || !fit_together(product, left, right, result)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }

  const float scale = *static_cast<const float*>(alpha);
  const float keep = *static_cast<const float*>(beta);
  const auto factor = [=](const Matrix& matrix, cublasOperation_t op, const void* data, int64_t i, int64_t j) {
    const float value = op == CUBLAS_OP_N ? matrix.get(data, i, j) : matrix.get(data, j, i);
    return product.compute == CUBLAS_COMPUTE_32F_FAST_TF32
               ? std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & ~0x1fffU)
               : value;
  };
  const auto multiply = [=](const void* one_a, const void* one_b, const void* one_c, void* one_d) {
    const int64_t depth = product.a == CUBLAS_OP_N ? left.columns : left.rows;
    for (int64_t j = 0; j < result.columns; ++j) {
      for (int64_t i = 0; i < result.rows; ++i) {
        float sum = 0;
        for (int64_t k = 0; k < depth; ++k)
          sum += factor(left, product.a, one_a, i, k) * factor(right, product.b, one_b, k, j);
        sum = scale * sum + (keep != 0 ? keep * old.get(one_c, i, j) : 0);
        if (product.epilogue == CUBLASLT_EPILOGUE_BIAS) sum += result.get(product.bias, i, 0);
        result.set(one_d, i, j, sum);
      }
    }
  };
  emulator::enqueue(stream, [=] {
    std::fill_n(static_cast<char*>(workspace), workspace_size, 1);
    for (int64_t i = 0; i < result.batch; ++i) multiply(left.at(a, i), right.at(b, i), old.at(c, i), result.at(d, i));
  });
  return CUBLAS_STATUS_SUCCESS;
}
