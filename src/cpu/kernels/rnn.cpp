// The cells of recurrent networks: their gate formulas, forward and backward.

#include "cpu/kernels/rnn.hpp"

#include "cpu/simd/activation.hpp"
#include "cpu/simd/gates.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

/// The same vector of every matrix.
struct Place {
  int64_t row;
  int64_t column;

  TENON_INLINE F32 operator[](Rows matrix) const { return load(matrix.at(row, column)); }
  TENON_INLINE F32 operator[](const float* vector) const { return load(vector + column); }
  TENON_INLINE F32 put(Rows matrix, F32 value) const {
    store(matrix.at(row, column), value);
    return value;
  }
};

/// Takes each row through the passes in turn. Short passes let the CPU overlap the long chains of several vectors.
template <class... Pass>
TENON_INLINE void for_each_place(Piece piece, Pass... passes) {
  for (int64_t row = piece.rows.begin; row < piece.rows.begin + piece.rows.size; ++row) {
    const auto run = [&](auto pass) TENON_LAMBDA {
#pragma GCC unroll 1
      for (int64_t j = 0; j < piece.columns.size; j += lanes) pass(Place{row, piece.columns.begin + j});
    };
    (run(passes), ...);
  }
}

TENON_INLINE F32 sum_of(const CellStep& s, int gate, Place at) { return at[s.gates[gate]] + at[s.bias[gate]]; }

// Each takes the function's result.
TENON_INLINE F32 sigmoid_slope(F32 y) { return fma(-y, y, y); }
TENON_INLINE F32 tanh_slope(F32 y) { return fma(-y, y, splat(1.0F)); }

// A plain cell keeps what `keep` gives, from which both h and the slope follow.
struct Tanh {
  TENON_INLINE static F32 keep(F32 x) { return gate_tanh(x); }
  TENON_INLINE static F32 value(F32 kept, float /*slope*/) { return kept; }
  TENON_INLINE static F32 backward(F32 kept, F32 diff, float /*slope*/) { return diff * tanh_slope(kept); }
};
struct Sigmoid : Tanh {
  TENON_INLINE static F32 keep(F32 x) { return gate_sigmoid(x); }
  TENON_INLINE static F32 backward(F32 kept, F32 diff, float /*slope*/) { return diff * sigmoid_slope(kept); }
};
struct Relu {
  TENON_INLINE static F32 keep(F32 x) { return x; }
  TENON_INLINE static F32 value(F32 x, float slope) { return slope == 0 ? relu(x) : prelu(x, splat(slope)); }
  TENON_INLINE static F32 backward(F32 x, F32 diff, float slope) { return select(x > 0, diff, diff * slope); }
};

template <class Function>
void plain(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA {
    at.put(s.next_h, Function::value(at.put(s.gates[0], Function::keep(sum_of(s, 0, at))), s.slope));
  });
}

template <class Function>
void plain_backward(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA {
    at.put(s.diff_gates[0], Function::backward(at[s.gates[0]], at[s.diff_h], s.slope));
  });
}

void lstm(const CellStep& step, Piece piece) {
  const CellStep s = step;
  const auto open = [&](int gate, int peephole, Place at) TENON_LAMBDA {
    F32 sum = sum_of(s, gate, at);
    if (s.peephole[0] != nullptr) sum = fma(at[s.peephole[peephole]], at[s.c], sum);
    return at.put(s.gates[gate], gate_sigmoid(sum));
  };
  for_each_place(
      piece,
      [&](Place at) TENON_LAMBDA {
        const F32 i = open(input_gate, 0, at);
        const F32 f = open(forget_gate, 1, at);
        const F32 g = at.put(s.gates[cell_gate], gate_tanh(sum_of(s, cell_gate, at)));
        at.put(s.c, fma(f, at.put(s.extra, at[s.c]), i * g));
      },
      [&](Place at) TENON_LAMBDA { at.put(s.next_h, open(output_gate, 2, at) * gate_tanh(at[s.c])); });
}

void lstm_backward(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA {
    const F32 i = at[s.gates[input_gate]];
    const F32 f = at[s.gates[forget_gate]];
    const F32 g = at[s.gates[cell_gate]];
    const F32 o = at[s.gates[output_gate]];
    const F32 c = at[s.extra];
    const F32 next_c = fma(f, c, i * g);
    const F32 squashed = gate_tanh(next_c);
    const F32 diff_h = at[s.diff_h];
    const auto through_peephole = [&](int row, F32 diff_gate, F32 state, F32 diff_state) TENON_LAMBDA {
      if (s.peephole[0] == nullptr) return diff_state;
      at.put(s.diff_peephole[row], diff_gate * state);
      return fma(diff_gate, at[s.peephole[row]], diff_state);
    };

    const F32 diff_o = at.put(s.diff_gates[output_gate], diff_h * sigmoid_slope(o) * squashed);
    const F32 diff_c = through_peephole(2, diff_o, next_c, fma(diff_h * o, tanh_slope(squashed), at[s.diff_c]));
    const F32 diff_i = at.put(s.diff_gates[input_gate], diff_c * (g * sigmoid_slope(i)));
    const F32 diff_f = at.put(s.diff_gates[forget_gate], diff_c * (c * sigmoid_slope(f)));
    at.put(s.diff_gates[cell_gate], diff_c * (i * tanh_slope(g)));
    at.put(s.diff_c, through_peephole(1, diff_f, c, through_peephole(0, diff_i, c, diff_c * f)));
  });
}

TENON_INLINE F32 open_gate(const CellStep& s, int gate, Place at) {
  return at.put(s.gates[gate], gate_sigmoid(sum_of(s, gate, at)));
}

TENON_INLINE F32 attended(const CellStep& s, F32 x, Place at) {
  return s.attention == nullptr ? x : x * (1 - s.attention[at.row]);
}

/// h' = u * h + (1 - u) * tanh(sum)
TENON_INLINE void blend(const CellStep& s, F32 sum, Place at) {
  const F32 u = attended(s, at[s.gates[update_gate]], at);
  at.put(s.next_h, fma(u, at[s.h], (1.0F - u) * at.put(s.gates[new_gate], gate_tanh(sum))));
}

/// Returns the gradient of the sum of n.
TENON_INLINE F32 blend_backward(const CellStep& s, Place at) {
  const F32 gate = at[s.gates[update_gate]];
  const F32 u = attended(s, gate, at);
  const F32 n = at[s.gates[new_gate]];
  const F32 diff_h = at[s.diff_h];
  const F32 diff_u = diff_h * (at[s.h] - n);
  if (s.attention != nullptr) at.put(s.diff_attention, fma(-diff_u, gate, at[s.diff_attention]));
  at.put(s.diff_gates[update_gate], attended(s, diff_u, at) * sigmoid_slope(gate));
  at.put(s.diff_h, diff_h * u);
  return at.put(s.diff_gates[new_gate], diff_h * (1.0F - u) * tanh_slope(n));
}

void gru_reset(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA {
    open_gate(s, update_gate, at);
    at.put(s.extra, open_gate(s, reset_gate, at) * at[s.h]);
  });
}

void gru_reset_backward(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA {
    const F32 r = at[s.gates[reset_gate]];
    const F32 diff = at[s.diff_extra];
    at.put(s.diff_gates[reset_gate], diff * at[s.h] * sigmoid_slope(r));
    at.put(s.diff_h, fma(diff, r, at[s.diff_h]));
  });
}

void gru_blend(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA { blend(s, sum_of(s, new_gate, at), at); });
}

void gru_blend_backward(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA { blend_backward(s, at); });
}

void gru_linear(const CellStep& step, Piece piece) {
  const CellStep s = step;
  for_each_place(
      piece,
      [&](Place at) TENON_LAMBDA {
        open_gate(s, update_gate, at);
        open_gate(s, reset_gate, at);
      },
      [&](Place at) TENON_LAMBDA {
        const F32 recurrent = at.put(s.extra, at[s.extra] + at[s.bias[3]]);
        blend(s, fma(at[s.gates[reset_gate]], recurrent, sum_of(s, new_gate, at)), at);
      });
}

void gru_linear_backward(const CellStep& step, Piece piece) {
  for_each_place(piece, [s = step](Place at) TENON_LAMBDA {
    const F32 diff_n = blend_backward(s, at);
    const F32 r = at[s.gates[reset_gate]];
    at.put(s.diff_gates[reset_gate], diff_n * at[s.extra] * sigmoid_slope(r));
    at.put(s.diff_extra, diff_n * r);
  });
}

/// to = function(from)
template <class Function>
TENON_INLINE void map(int64_t rows, int64_t columns, Rows from, Rows to, Function function) {
  for (int64_t i = 0; i < rows; ++i) {
    for_each_vector(columns, [&](int64_t j, auto extent)
                                 TENON_LAMBDA { store(to.at(i, j), function(load(from.at(i, j), extent)), extent); });
  }
}

void encode(int64_t rows, int64_t columns, Rows from, Rows to, const Precision& precision) {
  const float lowest = precision.type == Type::i8 ? -128 : 0;
  map(rows, columns, from, to,
      [p = precision, lowest](F32 x) TENON_LAMBDA { return round(clip(x * p.scale + p.shift, lowest, lowest + 255)); });
}

void decode(int64_t rows, int64_t columns, Rows values, const Precision& precision) {
  map(rows, columns, values, values, [p = precision](F32 x) TENON_LAMBDA { return (x - p.shift) / p.scale; });
}

void round_values(int64_t rows, int64_t columns, Rows values, const Precision& precision) {
  if (precision.type == Type::bf16) {
    map(rows, columns, values, values, [](F32 x) TENON_LAMBDA { return from_bf16(to_bf16(x)); });
  } else if (precision.type == Type::f16) {
    map(rows, columns, values, values, [](F32 x) TENON_LAMBDA { return from_f16(to_f16(x)); });
  } else if (precision.type != Type::f32) {
    encode(rows, columns, values, values, precision);
    decode(rows, columns, values, precision);
  }
}

void dequantize(int64_t rows, int64_t columns, Rows sums, const float* offset, const float* scale, Rows to,
                bool accumulate) {
  for_each_place({{0, rows}, {0, columns}}, [&](Place at) TENON_LAMBDA {
    const F32 sum = __builtin_convertvector(bits_as<I32>(at[sums]), F32) + at[offset];
    at.put(to, fma(sum, at[scale], accumulate ? at[to] : F32{}));
  });
}

}  // namespace

extern constinit const RnnKernels rnn_kernels{
    .tanh = {plain<Tanh>, plain_backward<Tanh>},
    .sigmoid = {plain<Sigmoid>, plain_backward<Sigmoid>},
    .relu = {plain<Relu>, plain_backward<Relu>},
    .lstm = {lstm, lstm_backward},
    .gru_reset = {gru_reset, gru_reset_backward},
    .gru_blend = {gru_blend, gru_blend_backward},
    .gru_linear = {gru_linear, gru_linear_backward},
    .round = round_values,
    .encode = encode,
    .decode = decode,
    .dequantize = dequantize,
};

}  // namespace tenon::cpu::TENON_TARGET
