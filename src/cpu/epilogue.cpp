#include "cpu/epilogue.hpp"

#include "core/memory.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// What the kernel cannot use where it lies passes through this many floats, which must stay in L1.
constexpr int64_t staged_floats = 4096;
// A block is cut at multiples of this, which keeps whole the kernel's runs and a transpose's squares.
constexpr int64_t cut_granule = 64;

bool is_staged(const MatrixStep& step) {
  const AnyMatrix& operand = step.operand;
  return step.kind != Formula::activation &&
         (operand.type != Type::f32 || (operand.column != 0 && operand.column != 1));
}

bool is_staged(const AnyMatrix& output, Range columns) { return output.column != 1 && columns.size > 1; }

PlaneStep plane_step(const MatrixStep& step, Matrix<const float> operand) {
  return {step, operand.data, operand.row, 0, 1, Type::f32, operand.column == 0};
}

/// The size of a matrix without what broadcasting repeats.
struct Extent {
  Extent(const AnyMatrix& matrix, Range all_rows, Range all_columns)
      : rows(matrix.row == 0 ? 1 : all_rows.size), columns(matrix.column == 0 ? 1 : all_columns.size) {}

  int64_t rows;
  int64_t columns;

  int64_t room() const { return round_up(rows * columns, cache_line / sizeof(float)); }
};

void copy_plane(int64_t rows, int64_t columns, const AnyMatrix& src, const AnyMatrix& dst) {
  PlaneCopier(src.type, dst.type)({rows, columns, src.data, src.row, src.column, dst.data, dst.row, dst.column});
}

/// Copies the block to `output`, along the axis on which that is contiguous.
void scatter(int64_t rows, int64_t columns, const AnyMatrix& block, const AnyMatrix& output) {
  if (output.row == 1 && output.column != 1) return copy_plane(columns, rows, block.transposed(), output.transposed());
  copy_plane(rows, columns, block, output);
}

/// A dense copy of an operand in `memory`, as f32.
Matrix<const float> gather(const AnyMatrix& operand, Extent extent, float* memory) {
  const AnyMatrix dense = {memory, extent.columns, 1, Type::f32};
  if (extent.columns == 1) {
    copy_plane(1, extent.rows, operand.transposed(), dense);
  } else {
    copy_plane(extent.rows, extent.columns, operand, dense);
  }
  return {memory, operand.row == 0 ? 0 : dense.row, operand.column == 0 ? 0 : 1};
}

int64_t half_of(int64_t size) { return size > cut_granule ? round_up(size / 2, cut_granule) : size / 2; }

void apply_in_halves(std::span<const MatrixStep> steps, Range rows, Range columns, const AnyMatrix& values,
                     const AnyMatrix& output) {
  if (rows.size >= columns.size || (columns.size <= cut_granule && rows.size > 1)) {
    const int64_t half = half_of(rows.size);
    apply_epilogue(steps, {rows.begin, half}, columns, values, output);
    apply_epilogue(steps, {rows.begin + half, rows.size - half}, columns, values.from(half, 0), output);
  } else {
    const int64_t half = half_of(columns.size);
    apply_epilogue(steps, rows, {columns.begin, half}, values, output);
    apply_epilogue(steps, rows, {columns.begin + half, columns.size - half}, values.from(0, half), output);
  }
}

/// `apply_epilogue`, where the output or some operands pass through a buffer.
[[gnu::noinline]] void apply_staged(std::span<const MatrixStep> steps, Range rows, Range columns,
                                    const AnyMatrix& values, const AnyMatrix& output) {
  const bool scatters = is_staged(output, columns);
  int64_t room = scatters ? rows.size * columns.size : 0;
  for (const MatrixStep& step : steps) room += is_staged(step) ? Extent(step.operand, rows, columns).room() : 0;
  if (room > staged_floats) return apply_in_halves(steps, rows, columns, values, output);

  alignas(cache_line) float memory[staged_floats];
  float* unused = memory;
  PlaneStep plane_steps[max_matrix_steps];
  PlaneStep* end = plane_steps;
  for (const MatrixStep& step : steps) {
    const AnyMatrix operand = step.operand.from(rows.begin, columns.begin);
    const Extent extent(operand, rows, columns);
    *end++ = plane_step(step, is_staged(step) ? gather(operand, extent, unused) : operand.as<const float>());
    if (is_staged(step)) unused += extent.room();
  }
  const AnyMatrix block = output.from(rows.begin, columns.begin);
  const AnyMatrix result = scatters ? AnyMatrix{unused, columns.size, 1, output.type} : block;
  kernels().epilogue.apply({rows.size, columns.size, values, result, plane_steps, end});
  if (scatters) scatter(rows.size, columns.size, result, block);
}

}  // namespace

AnyMatrix matrix_of(const ConstView& tensor) {
  const auto stride = [&](int axis) { return axis < 0 || tensor.shape()[axis] == 1 ? 0 : tensor.strides()[axis]; };
  return {const_cast<void*>(tensor.data()), stride(tensor.rank() - 2), stride(tensor.rank() - 1), tensor.type()};
}

const ConstView* operand_of(const Step& step, const ConstView& output) {
  return std::holds_alternative<Accumulate>(step) ? &output : tensor_of(step);
}

MatrixStep lower(const Step& step, const ConstView& output) {
  if (const auto* activation = std::get_if<Activation>(&step)) {
    return {MatrixStep::activation, activation->kind, activation->alpha, activation->beta};
  }
  AnyMatrix operand = matrix_of(*operand_of(step, output));
  if (const auto* accumulate = std::get_if<Accumulate>(&step)) {
    operand.type = accumulate->type.value_or(output.type());
    return {MatrixStep::accumulate, 0, accumulate->scale, static_cast<float>(accumulate->zero_point), operand};
  }
  if (const auto* binary = std::get_if<Binary>(&step)) return {MatrixStep::binary, binary->kind, 0, 0, operand};
  return {MatrixStep::prelu, 0, 0, 0, operand};
}

void apply_epilogue(std::span<const MatrixStep> steps, Range rows, Range columns, const AnyMatrix& values,
                    const AnyMatrix& output) {
  if (rows.size == 0 || columns.size == 0) return;
  const AnyMatrix block = output.from(rows.begin, columns.begin);
  if (steps.empty() && values.type == output.type) {
    if (values.data != block.data) scatter(rows.size, columns.size, values, block);
    return;
  }

  PlaneStep plane_steps[max_matrix_steps];
  PlaneStep* end = plane_steps;
  for (const MatrixStep& step : steps) {
    if (is_staged(step)) return apply_staged(steps, rows, columns, values, output);
    *end++ = plane_step(step, step.operand.as<const float>().from(rows.begin, columns.begin));
  }
  if (is_staged(output, columns)) return apply_staged(steps, rows, columns, values, output);
  kernels().epilogue.apply({rows.size, columns.size, values, block, plane_steps, end});
}

}  // namespace tenon::cpu
