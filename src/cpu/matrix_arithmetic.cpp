#include "cpu/matrix_arithmetic.hpp"

#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// Against this few lines, widening the other operand in registers beats a pass that pairs its terms.
constexpr int64_t most_unpaired_lines = 3;
// Rounding f32 operands to bf16 pays once every side is this long.
constexpr int64_t least_rounded_side = 48;

}  // namespace

WordFormat choose_format(const MatrixProduct& product, MathMode mode) {
  const auto& p = product;
  if (is_byte(p.a.type)) return dot_instructions().int8 ? WordFormat::byte_quad : WordFormat::i16_pair;
  const bool all_bf16 = p.a.type == Type::bf16 && p.b.type == Type::bf16;
  const bool rounds = mode == MathMode::bf16 && p.a.type != Type::f16 && p.b.type != Type::f16 &&
                      (p.b.type == Type::bf16 || min(min(p.rows, p.columns), p.depth) >= least_rounded_side);
  if (!(all_bf16 || rounds) || !dot_instructions().bf16) return WordFormat::f32;
  const bool streams_unpaired = (p.rows <= most_unpaired_lines && p.b.row != 1 && p.b_panel == 0) ||
                                (p.columns <= most_unpaired_lines && p.a.column != 1);
  return streams_unpaired ? WordFormat::f32 : WordFormat::bf16_pair;
}

Arithmetic arithmetic_for(WordFormat format, Type b, bool dots, const MatrixKernels& kernels) {
  if (format == WordFormat::f32) {
    const WordKernels* const widening = b == Type::bf16  ? &kernels.floats_by_bf16
                                        : b == Type::f16 ? &kernels.floats_by_f16
                                                         : nullptr;
    return {format, 0, Type::f32, Type::f32, &kernels.floats, widening};
  }
  if (format == WordFormat::bf16_pair) return {format, 1, Type::bf16, Type::bf16, &kernels.bf16_pairs, nullptr};
  if (format == WordFormat::i16_pair) {
    return {
        format, 1, Type::i32, Type::i32, &kernels.short_pairs, b == Type::i8 ? &kernels.short_pairs_by_i8 : nullptr};
  }
  if (dots && b == Type::u8 && kernels.quad_type == Type::u8) {
    return {format, 2, Type::i8, Type::u8, &kernels.mirrored_quads, nullptr};
  }
  return {format, 2, kernels.quad_type, Type::i8, &kernels.byte_quads, nullptr};
}

detail::Packing packing_for(Type type, int64_t depth, int64_t columns) {
  const MatrixKernels& matrix = kernels().matrix;
  // A narrow product, or one whose last vector would be mostly padding, is better served by the dot form.
  if (depth == 0 || columns < matrix.tile.columns || round_up(columns, matrix.lanes) - columns > columns / 8) return {};
  if (type == Type::i8) return {matrix.tile.columns, dot_instructions().int8 ? 4 : 2};
  if (type == Type::bf16) return {matrix.tile.columns, dot_instructions().bf16 ? 2 : 1};
  return {type == Type::f32 || type == Type::f16 ? matrix.tile.columns : 0};
}

}  // namespace tenon::cpu
