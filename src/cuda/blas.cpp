#include "cuda/blas.hpp"

#include <cublasLt.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "cuda/runtime.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cuda {
namespace {

// What NVIDIA recommends for Hopper. Only as much as the chosen kernel needs is taken.
constexpr std::uint64_t most_workspace_bytes = 32 << 20;

// Some kernels take the batch as a dimension of their grid.
constexpr int64_t most_batch = 65535;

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

enum Operand { operand_c, operand_a, operand_b };

/// A product whose `c` has rows for lines, as loops over single matrices. The innermost loop is the longest.
struct Batch {
  explicit Batch(const BlasProduct& product);

  bool join_rows(const LoopAxis& axis);

  Layout a;
  Layout b;
  Layout c;
  LoopPlan loops;
};

Layout one_matrix(const Layout& matrices) {
  return {matrices.type(), Dims(matrices.shape().end() - 2, matrices.shape().end()),
          Dims(matrices.strides().end() - 2, matrices.strides().end())};
}

Batch::Batch(const BlasProduct& product)
    : a(one_matrix(product.a)), b(one_matrix(product.b)), c(one_matrix(product.c)) {
  const Layout batches[] = {batch_of(product.c), batch_of(product.a), batch_of(product.b)};
  loops = plan_loops(batches[operand_c].shape(), {&batches[operand_c], &batches[operand_a], &batches[operand_b]});
  if (join_rows(loops.axes[0])) loops.axes[0] = {.size = 1};
  const auto* const longest = std::ranges::max_element(loops.axes, loops.axes + loops.rank, {}, &LoopAxis::size);
  move_inward(loops, static_cast<int>(longest - loops.axes), 0);
}

/// Where a loop keeps one `b` and only continues the rows of `a` and `c`, one taller product does its work.
bool Batch::join_rows(const LoopAxis& axis) {
  const int64_t rows = c.shape()[0];
  const auto taller = [&](const Layout& matrix, int64_t step) -> std::optional<Layout> {
    if (rows > 1 && step != rows * matrix.strides()[0]) return std::nullopt;
    const Layout joined(matrix.type(), {axis.size * rows, matrix.shape()[1]}, {step / rows, matrix.strides()[1]});
    return lines_of(joined) ? std::optional(joined) : std::nullopt;
  };
  if (axis.size == 1 || axis.strides[operand_b] != 0 || axis.size * rows > INT32_MAX) return false;
  const auto tall_a = taller(a, axis.strides[operand_a]);
  const auto tall_c = taller(c, axis.strides[operand_c]);
  if (!tall_a || !tall_c) return false;
  a = *tall_a;
  c = *tall_c;
  return true;
}

/// `count` steps of the innermost loop as column-major storage, in which each line is a column.
struct Stored {
  Stored(const Layout& matrix, const LoopPlan& loops, Operand operand, int64_t count) {
    const Lines lines = lines_of(matrix).value();
    const Type type = matrix.type();
    const cudaDataType_t element = type == Type::f32 ? CUDA_R_32F : type == Type::f16 ? CUDA_R_16F : CUDA_R_16BF;
    check_blas(cublasLtMatrixLayoutInit(&layout, element, lines.length, lines.count, lines.pitch));
    const auto set = [&](cublasLtMatrixLayoutAttribute_t what, auto value) {
      check_blas(cublasLtMatrixLayoutSetAttribute(&layout, what, &value, sizeof value));
    };
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(count));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, loops.axes[0].strides[operand]);
    to_transpose = lines.are_rows ? CUBLAS_OP_N : CUBLAS_OP_T;
    for (const LoopAxis& axis : std::span(loops.axes, loops.rank))
      alignment = std::gcd(alignment, axis.strides[operand] * size_of(type));
  }

  cublasLtMatrixLayoutOpaque_t layout;
  cublasOperation_t to_transpose;        ///< What makes the matrix's transpose of the storage.
  int64_t alignment = matrix_alignment;  ///< What every matrix of the batch has.
};

/// cuBLASLt's choice for `count` steps of the innermost loop. It is column-major, where c^T = b^T * a^T.
class Kernel {
 public:
  Kernel(const BlasProduct& product, const Batch& batch, int64_t count, const Context& context)
      : product_(product),
        left_(batch.b, batch.loops, operand_b, count),
        right_(batch.a, batch.loops, operand_a, count),
        result_(batch.c, batch.loops, operand_c, count) {
    const bool tf32 = batch.a.type() == Type::f32 && context.math_mode >= MathMode::tf32;
    check_blas(
        cublasLtMatmulDescInit(&operation_, tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F));
    set(CUBLASLT_MATMUL_DESC_TRANSA, left_.to_transpose);
    set(CUBLASLT_MATMUL_DESC_TRANSB, right_.to_transpose);
    if (product.bias != nullptr) {
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      // The choice also looks at this pointer's alignment.
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, reinterpret_cast<const void*>(std::uintptr_t{matrix_alignment}));
    }
    cublasLtMatmulPreferenceOpaque_t preference = preferences();
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(library_, &operation_, &left_.layout, &right_.layout, &result_.layout,
                                       &result_.layout, &preference, 1, &choice_, &found_);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check_blas(status);
    if (product.bias != nullptr) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias);
  }

  bool exists() const { return found_ > 0; }
  int64_t workspace_bytes() const { return static_cast<int64_t>(choice_.workspaceSize); }

  void run(const void* a, const void* b, void* c, void* workspace, cudaStream_t stream) {
    check_blas(cublasLtMatmul(library_, &operation_, &product_.alpha, b, &left_.layout, a, &right_.layout,
                              &product_.beta, c, &result_.layout, c, &result_.layout, &choice_.algo, workspace,
                              choice_.workspaceSize, stream));
  }

 private:
  template <class T>
  void set(cublasLtMatmulDescAttributes_t what, T value) {
    check_blas(cublasLtMatmulDescSetAttribute(&operation_, what, &value, sizeof value));
  }

  cublasLtMatmulPreferenceOpaque_t preferences() const {
    cublasLtMatmulPreferenceOpaque_t preference;
    check_blas(cublasLtMatmulPreferenceInit(&preference));
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t what, auto value) {
      check_blas(cublasLtMatmulPreferenceSetAttribute(&preference, what, &value, sizeof value));
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace_bytes);
    // The other ways to split a sum round its parts to the output's type.
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, static_cast<std::uint32_t>(left_.alignment));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, static_cast<std::uint32_t>(right_.alignment));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, static_cast<std::uint32_t>(result_.alignment));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, static_cast<std::uint32_t>(result_.alignment));
    return preference;
  }

  const BlasProduct& product_;
  cublasLtHandle_t library_ = handle();
  Stored left_;
  Stored right_;
  Stored result_;
  cublasLtMatmulDescOpaque_t operation_;
  cublasLtMatmulHeuristicResult_t choice_{};
  int found_ = 0;
};

/// The same product, with rows for the lines of `c`.
BlasProduct by_rows(const BlasProduct& product) {
  if (lines_of(product.c).value().are_rows) return product;
  return {transposed(product.b), transposed(product.a), transposed(product.c),
          product.alpha,         product.beta,          product.bias};
}

}  // namespace

std::optional<Lines> lines_of(const Layout& matrices) {
  const Dims& shape = matrices.shape();
  const Dims& strides = matrices.strides();
  const int last = matrices.rank() - 1;
  for (int axis = 0; axis < last - 1; ++axis) {
    if (shape[axis] > 1 && strides[axis] < 0) return std::nullopt;
  }
  for (const auto& [along, across] : {std::pair(last, last - 1), std::pair(last - 1, last)}) {
    const int64_t length = shape[along];
    const int64_t pitch = shape[across] == 1 ? length : strides[across];
    if ((length == 1 || strides[along] == 1) && length <= pitch && pitch <= INT32_MAX)
      return Lines{along == last, length, shape[across], pitch};
  }
  return std::nullopt;
}

View transposed(const ConstView& matrices) {
  Dims shape = matrices.shape();
  Dims strides = matrices.strides();
  for (Dims* dims : {&shape, &strides}) std::reverse(dims->end() - 2, dims->end());
  return {const_cast<void*>(matrices.data()), Layout(matrices.type(), shape, strides), matrices.device()};
}

Layout batch_of(const Layout& matrices) {
  return {matrices.type(), Dims(matrices.shape().begin(), matrices.shape().end() - 2),
          Dims(matrices.strides().begin(), matrices.strides().end() - 2)};
}

int64_t count_calls(const BlasProduct& product) { return loop_count(Batch(by_rows(product)).loops, 1); }

bool multiply(const BlasProduct& any_product, const Context& context) {
  const BlasProduct product = by_rows(any_product);
  const Batch batch(product);
  const LoopAxis& inner = batch.loops.axes[0];
  const int64_t step = min(inner.size, most_batch);
  Kernel whole(product, batch, step, context);
  Kernel last = inner.size % step == 0 ? whole : Kernel(product, batch, inner.size % step, context);
  if (!whole.exists() || !last.exists()) return false;

  detail::DeviceScratch scratch(product.c.device(), context);
  const int64_t workspace_bytes = max(whole.workspace_bytes(), last.workspace_bytes());
  void* const workspace = workspace_bytes > 0 ? scratch.take<char>(workspace_bytes) : nullptr;

  LoopPlan calls = batch.loops;
  calls.axes[0] = in_steps_of(inner, step);
  LoopCursor cursor(calls, 0, 0);
  const auto at = [&](const ConstView& tensor, Operand operand) {
    return advance(const_cast<void*>(tensor.data()), cursor.offset(operand) * size_of(tensor.type()));
  };
  for (int64_t left = loop_count(calls); left > 0; --left, cursor.next()) {
    Kernel& kernel = cursor.coordinate(0) + 1 < calls.axes[0].size ? whole : last;
    kernel.run(at(product.a, operand_a), at(product.b, operand_b), at(product.c, operand_c), workspace,
               stream_of(context));
  }
  return true;
}

}  // namespace tenon::cuda
