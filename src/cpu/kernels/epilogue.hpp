#pragma once

#include "core/matrix.hpp"
#include "tenon/epilogue.hpp"

namespace tenon::cpu {

/// What a step of an epilogue computes, apart from the tensor that it reads.
struct Formula {
  /// The gradients are those of an activation. x is then its input or its output, and the operand is dy.
  enum Kind { activation, binary, prelu, accumulate, gradient, gradient_from_output };

  Kind kind;
  int formula;  ///< The `Activation::Kind` or the `Binary::Kind`.
  float alpha;  ///< An activation's; or the scale of what is accumulated.
  float beta;   ///< An activation's; or the zero point of what is accumulated.
};

/// Whether a step is an activation or a gradient that costs more than a call. The epilogue keeps the rest in registers.
[[gnu::always_inline]] inline bool is_long(const Formula& step) {
  if (step.kind == Formula::activation) {
    return step.formula != Activation::relu && step.formula != Activation::linear && step.formula != Activation::clip;
  }
  return (step.kind == Formula::gradient || step.kind == Formula::gradient_from_output) &&
         step.formula != Activation::relu;
}

/// A step over one plane. It has no initialisers, so that a long array of them costs nothing.
struct PlaneStep : Formula {
  const void* operand;
  int64_t row;
  int64_t ahead_bytes;  ///< As in `PlaneEpilogue`.
  float scale;          ///< Multiplies the operand.
  Type type;
  bool uniform;  ///< Whether the operand has one f32 a row. Otherwise its rows are contiguous.
};

/// output = steps(values). Both have contiguous rows, of f32, bf16, f16, i32, i8 or u8.
///
/// `values` and any operand may lie on `output`, element for element.
struct PlaneEpilogue {
  int64_t rows;
  int64_t columns;
  AnyMatrix values;
  AnyMatrix output;
  const PlaneStep* first_step;
  const PlaneStep* end_step;
  /// From an element to one that is worth prefetching by then; 0 for none.
  int64_t values_ahead_bytes = 0;
  int64_t output_ahead_bytes = 0;
  /// Whether the output may bypass the caches. Its rows then start on cache lines.
  bool streams = false;
};

struct EpilogueKernels {
  void (*apply)(const PlaneEpilogue& plane);
};

}  // namespace tenon::cpu
