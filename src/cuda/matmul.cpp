#include "cuda/matmul.hpp"

#include <cublasLt.h>

#include <map>
#include <mutex>

#include "cuda/runtime.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cuda {
namespace {

// What NVIDIA recommends for Hopper. Only as much as the chosen kernel needs is taken.
constexpr std::uint64_t most_workspace_bytes = 32 << 20;

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  detail::fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorKind::out_of_memory : ErrorKind::device, "cuBLASLt",
               cublasLtGetStatusString(status));
}

// A handle belongs to the device that was current when it was made, and any number of threads may share it.
cublasLtHandle_t handle() {
  static std::mutex mutex;
  static auto& handles = *new std::map<int, cublasLtHandle_t>;  // Never destroyed: CUDA may shut down first.
  const std::lock_guard lock(mutex);
  cublasLtHandle_t& known = handles[current_device()];
  if (known == nullptr) {
    const OutsideCapture scope;
    cublasLtHandle_t made = nullptr;
    check_blas(cublasLtCreate(&made));
    known = made;
  }
  return known;
}

/// A matrix as column-major storage, in which each of its lines is a column.
struct Stored {
  explicit Stored(const Layout& matrix) {
    const auto [are_rows, pitch] = lines_of(matrix).value();
    const Type type = matrix.type();
    const cudaDataType_t element = type == Type::f32 ? CUDA_R_32F : type == Type::f16 ? CUDA_R_16F : CUDA_R_16BF;
    check_blas(cublasLtMatrixLayoutInit(&layout, element, matrix.shape()[are_rows ? 1 : 0],
                                        matrix.shape()[are_rows ? 0 : 1], pitch));
    to_transpose = are_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
  }

  cublasLtMatrixLayoutOpaque_t layout;
  cublasOperation_t to_transpose;  ///< What makes the matrix's transpose of the storage.
};

cublasLtMatmulPreferenceOpaque_t preferences() {
  cublasLtMatmulPreferenceOpaque_t preference;
  check_blas(cublasLtMatmulPreferenceInit(&preference));
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t what, auto value) {
    check_blas(cublasLtMatmulPreferenceSetAttribute(&preference, what, &value, sizeof value));
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace_bytes);
  // The other ways to split a sum round its parts to the output's type.
  prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  for (const auto matrix : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    prefer(matrix, std::uint32_t{matrix_alignment});
  }
  return preference;
}

}  // namespace

std::optional<Lines> lines_of(const Layout& matrix) {
  for (const int along : {1, 0}) {
    const int64_t length = matrix.shape()[along];
    const int64_t pitch = matrix.shape()[1 - along] == 1 ? length : matrix.strides()[1 - along];
    if ((length == 1 || matrix.strides()[along] == 1) && length <= pitch && pitch <= INT32_MAX)
      return Lines{along == 1, pitch};
  }
  return std::nullopt;
}

View transposed(const ConstView& matrix) {
  const Layout layout(matrix.type(), {matrix.shape()[1], matrix.shape()[0]},
                      {matrix.strides()[1], matrix.strides()[0]});
  return {const_cast<void*>(matrix.data()), layout, matrix.device()};
}

// cuBLASLt is column-major, where a `c` of rows is c^T = b^T * a^T.
bool multiply(const ConstView& a, const ConstView& b, const View& c, const void* bias, bool accumulate,
              const Context& context) {
  if (!lines_of(c).value().are_rows)
    return multiply(transposed(b), transposed(a), transposed(c), nullptr, accumulate, context);
  Stored left(b);
  Stored right(a);
  Stored result(c);

  const bool tf32 = a.type() == Type::f32 && context.math_mode == MathMode::tf32;
  cublasLtMatmulDescOpaque_t product;
  check_blas(cublasLtMatmulDescInit(&product, tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const auto set = [&](cublasLtMatmulDescAttributes_t what, auto value) {
    check_blas(cublasLtMatmulDescSetAttribute(&product, what, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, left.to_transpose);
  set(CUBLASLT_MATMUL_DESC_TRANSB, right.to_transpose);
  if (bias != nullptr) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    // The choice of kernel also looks at this pointer's alignment.
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, reinterpret_cast<const void*>(std::uintptr_t{matrix_alignment}));
  }

  cublasLtMatmulPreferenceOpaque_t preference = preferences();
  cublasLtHandle_t library = handle();
  cublasLtMatmulHeuristicResult_t choice{};
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      library, &product, &left.layout, &right.layout, &result.layout, &result.layout, &preference, 1, &choice, &found);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED) check_blas(status);
  if (found == 0) return false;
  if (bias != nullptr) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);

  detail::DeviceScratch scratch(c.device(), context);
  void* workspace = choice.workspaceSize > 0 ? scratch.take<char>(static_cast<int64_t>(choice.workspaceSize)) : nullptr;
  const float alpha = 1;
  const float beta = accumulate ? 1 : 0;
  check_blas(cublasLtMatmul(library, &product, &alpha, b.data(), &left.layout, a.data(), &right.layout, &beta, c.data(),
                            &result.layout, c.data(), &result.layout, &choice.algo, workspace, choice.workspaceSize,
                            stream_of(context)));
  return true;
}

}  // namespace tenon::cuda
