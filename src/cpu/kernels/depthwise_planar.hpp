#pragma once

// The kernel of `PlanarBlock`: a tile is a few outputs by a few vectors of positions.

#include "cpu/kernels/depthwise_common.hpp"

namespace tenon::cpu::TENON_TARGET {

// The sums of a tile leave registers for each output's weight, and for a vector of `src`.
inline constexpr int most_planar_outputs = 4;
constexpr int most_planar_vectors(int outputs) { return min((registers - 1) / outputs - 1, 8); }

template <int outputs, int vectors>
[[gnu::noinline]] void planar_tile(const PlanarBlock& block, const PixelRow& row, int64_t output, int64_t position) {
  F32 sums[outputs][vectors];
  TENON_UNROLL
  for (int o = 0; o < outputs; ++o) {
    TENON_UNROLL
    for (F32& sum : sums[o]) sum = splat(block.bias == nullptr ? 0.0F : block.bias[output + o]);
  }
  for (const TapLine* line = row.lines; line < row.lines_end; ++line) {
    for (const TapLine* tap = block.taps; tap < block.taps_end; ++tap) {
      const float* src = block.src + (line->src + tap->src + position);
      const float* weights = block.weights + (line->weights + tap->weights + output);
#pragma GCC unroll 1
      for (int64_t left = block.inputs; left > 0; --left, src += block.src_input, weights += block.outputs) {
        F32 factors[outputs];
        TENON_UNROLL
        for (int o = 0; o < outputs; ++o) factors[o] = splat(weights[o]);
        TENON_UNROLL
        for (int v = 0; v < vectors; ++v) {
          const F32 x = load(src + v * lanes);
          TENON_UNROLL
          for (int o = 0; o < outputs; ++o) multiply_add(sums[o][v], x, factors[o]);
        }
      }
    }
  }
  TENON_UNROLL
  for (int o = 0; o < outputs; ++o) {
    float* const dst = block.dst + (row.dst + (output + o) * block.dst_output + position);
    TENON_UNROLL
    for (int v = 0; v < vectors; ++v) store(dst + v * lanes, sums[o][v]);
  }
}

inline void multiply_planar(const PlanarBlock& block) {
  for (const PixelRow* row = block.rows; row < block.rows_end; ++row) {
    for (int64_t output = 0; output < block.outputs;) {
      with_constant<most_planar_outputs>(even_part(block.outputs - output, most_planar_outputs), [&](auto height) {
        constexpr int outputs = decltype(height)::value;
        constexpr int most = most_planar_vectors(outputs);
        for (int64_t position = 0; position < block.positions;) {
          with_constant<most>(even_part(divide_up(block.positions - position, lanes), most), [&](auto width) {
            planar_tile<outputs, decltype(width)::value>(block, *row, output, position);
            position += decltype(width)::value * lanes;
          });
        }
        output += outputs;
      });
    }
  }
}

}  // namespace tenon::cpu::TENON_TARGET
