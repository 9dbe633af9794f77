#pragma once

#include <span>

#include "core/epilogue.hpp"
#include "cpu/kernels/epilogue.hpp"

namespace tenon::cpu {

/// A step of an epilogue over one matrix, as plain data.
struct MatrixStep {
  using Kind = Formula::Kind;
  using enum Formula::Kind;

  Kind kind;
  int formula = 0;  ///< The `Activation::Kind` or the `Binary::Kind`.
  float alpha = 0;  ///< An activation's; or the scale of what is accumulated.
  float beta = 0;   ///< An activation's; or the zero point of what is accumulated.
  /// Spans the whole output, at any strides: 0 where it is broadcast. To accumulate, it is the old output.
  AnyMatrix operand = {};

  operator Formula() const { return {kind, formula, alpha, beta}; }
};

/// A caller's steps, and those that an operator adds for its own scales and bias.
inline constexpr int max_matrix_steps = max_epilogue_steps + 24;

/// The last two axes of `tensor`, with no stride where it is broadcast.
AnyMatrix matrix_of(const ConstView& tensor);

/// The tensor that `step` reads beside x, which broadcasts to `output`; null if there is none.
const ConstView* operand_of(const Step& step, const ConstView& output);

/// `step` over the last two axes of `output`.
MatrixStep lower(const Step& step, const ConstView& output);

/// output[rows, columns] = steps(values), on the calling thread
///
/// `values` holds just that block, as f32 or i32, with contiguous rows. It may be that block of `output` itself, unless
/// a step reads the output. `output` has any strides. With no steps, equal types keep their bits.
void apply_epilogue(std::span<const MatrixStep> steps, Range rows, Range columns, const AnyMatrix& values,
                    const AnyMatrix& output);

}  // namespace tenon::cpu
