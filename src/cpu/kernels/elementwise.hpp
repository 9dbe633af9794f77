#pragma once

#include "cpu/kernels/tile.hpp"
#include "tenon/epilogue.hpp"

namespace tenon::cpu {

/// y[i] = the sum over k of weights[k] * terms[k][i]. Any term may be `y`.
struct DenseSum {
  int64_t term_count;
  const void* const* terms;
  const float* weights;
  void* y;
};

/// The commonest operators, which do so little that interpreting them would show. All their data has one type. Where
/// there is no such kernel, the answer is null.
struct ElementwiseKernels {
  /// Computes elements [begin, end).
  using SumKernel = void (*)(const DenseSum& sum, int64_t begin, int64_t end);

  /// On (y, x).
  TileKernel (*relu)(Type type);
  /// On (dx, x, dy).
  TileKernel (*relu_backward)(Type type);
  /// On (y, a, b), where b is an input or a parameter.
  TileKernel (*binary)(Binary::Kind kind, Type type, Role b);
  SumKernel (*sum)(Type type);
};

}  // namespace tenon::cpu
