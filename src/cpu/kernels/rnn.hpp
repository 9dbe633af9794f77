#pragma once

#include "core/matrix.hpp"

namespace tenon::cpu {

/// A multiple of every target's lanes, and a cache line of f32.
inline constexpr int64_t rnn_column_unit = 16;

/// The f32 that a recurrent layer works on. Each row is contiguous, and has room for whole vectors.
struct Rows {
  float* data = nullptr;
  int64_t stride = 0;

  [[gnu::always_inline]] float* at(int64_t row, int64_t column = 0) const { return data + row * stride + column; }
  [[gnu::always_inline]] Rows from(int64_t row, int64_t column = 0) const { return {at(row, column), stride}; }
};

/// A rectangle of a matrix.
struct Piece {
  Range rows;
  Range columns;
};

enum LstmGate { input_gate, forget_gate, cell_gate, output_gate };
enum GruGate { update_gate, reset_gate, new_gate };

/// One step of a layer, with a row for each sample. A cell uses only the matrices that its formulas name.
struct CellStep {
  /// Forward they come as the sums of the products, and are left as the backward kernels need them.
  Rows gates[4];
  /// What else those need. LSTM: the c that entered the step. GRU: r * h. Linear before reset: the H of n.
  Rows extra;
  Rows h;  ///< As it entered the step.
  const float* peephole[3];
  const float* attention;  ///< One value for each row, or null.
  float slope;             ///< Of a ReLU.

  // Forward.

  const float* bias[4];  ///< Of each gate. The last is that of `extra` in a GRU.
  Rows next_h;           ///< Before any projection.
  Rows c;                ///< Updated in place.

  // Backward.

  /// The gradient of `next_h`. A GRU leaves here the part of that of `h` which passes through no product.
  Rows diff_h;
  Rows diff_c;         ///< Updated in place.
  Rows diff_gates[4];  ///< Of the sums.
  Rows diff_extra;     ///< In a GRU, the gradient of `extra`: read by the plain form, and written by the linear one.
  /// Terms whose sums are the gradients. Those of the attention are added to.
  Rows diff_peephole[3];
  Rows diff_attention;
};

using CellKernel = void (*)(const CellStep&, Piece);

struct CellKernels {
  CellKernel forward;
  CellKernel backward;
};

/// How h is stored. Bytes hold saturate(round(real * scale + shift)).
struct Precision {
  Type type = Type::f32;
  float scale = 1;
  float shift = 0;
};

struct RnnKernels {
  CellKernels tanh;
  CellKernels sigmoid;
  CellKernels relu;
  CellKernels lstm;
  /// A GRU has two halves with a product in between. The first ends with r * h.
  CellKernels gru_reset;
  CellKernels gru_blend;
  CellKernels gru_linear;

  // The next three touch nothing past `columns`.

  /// Replaces each value by the nearest that `precision` can store.
  void (*round)(int64_t rows, int64_t columns, Rows values, const Precision& precision);
  /// Between real values and what their bytes hold. It may be in place.
  void (*encode)(int64_t rows, int64_t columns, Rows from, Rows to, const Precision& precision);
  void (*decode)(int64_t rows, int64_t columns, Rows values, const Precision& precision);

  /// to = (accumulate ? to : 0) + (sums + offset) * scale, where `sums` are i32 and the last two run along a row.
  void (*dequantize)(int64_t rows, int64_t columns, Rows sums, const float* offset, const float* scale, Rows to,
                     bool accumulate);
};

}  // namespace tenon::cpu
