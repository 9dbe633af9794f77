#pragma once

// Convolutions whose groups have too few outputs to fill vectors. Offsets and strides are in words.

#include "cpu/kernels/matrix.hpp"

namespace tenon::cpu {

/// A row of `src`, and the row of taps that passes over it.
struct TapLine {
  int64_t src;
  int64_t weights;
};

/// A row of `dst`, with those of its lines that lie inside `src`.
struct PixelRow {
  int64_t dst;
  const TapLine* lines;
  const TapLine* lines_end;
};

/// The most taps in a `TapRun`: their weights stay in registers.
inline constexpr int most_run_taps = 5;

/// A small filter stays in registers whole. It has at most this many lines, and as many taps in each of several.
inline constexpr int small_size = 3;
[[gnu::always_inline]] constexpr int most_small_taps(int64_t lines) { return lines == 1 ? most_run_taps : small_size; }

/// Taps of a line that share their loads: tap k of position p reads column p + k.
struct TapRun {
  int64_t taps;
  int64_t src;      ///< From the start of a line to column 0.
  int64_t weights;  ///< From the start of a line to tap 0.
  Range inside;     ///< The columns that exist.
  unsigned mask;    ///< For the kernel's use.
};

/// Memory that the next block will use, which the kernel fetches in order: a step for each vector of `dst`.
struct FetchedAhead {
  std::uintptr_t src;
  std::uintptr_t dst;
  int64_t src_step;  ///< In bytes.
  int64_t dst_step;
};

/// dst[row, position, channel] = bias[channel] + the sum over the runs, the row's lines and the taps of src * weights
///
/// Each lane is a channel of `dst`, and a vector holds whole groups. Channels are contiguous in all four arrays, and a
/// line starts at one input of the first group. For a gradient, `dst` is read and is added into `weights` and `bias`.
/// Otherwise those two are read in whole vectors.
struct DepthwiseBlock {
  const PixelRow* rows;
  const PixelRow* rows_end;
  TapRun* runs;
  TapRun* runs_end;
  int64_t positions;
  int64_t stride = 1;  ///< Or 2, for `small_size` taps: tap k of position p then reads column 2 * p + k.
  int64_t groups;
  int64_t vector_groups;  ///< Their outputs fit a vector, and so do the first inputs of all.
  int64_t inputs;
  int64_t outputs;
  const Word* src;
  int64_t src_column;
  Word* weights;
  int64_t weights_tap;
  Word* dst;
  int64_t dst_position;
  Word* bias;  ///< May be null.
  FetchedAhead* ahead;
};

/// dst[row, output, position] = bias[output] + the sum over the row's lines, the taps and the inputs of src * weights
///
/// Each lane is a position, and all is f32. Positions are contiguous, and are read and written in whole vectors.
struct PlanarBlock {
  const PixelRow* rows;
  const PixelRow* rows_end;
  const TapLine* taps;  ///< From the start of a line.
  const TapLine* taps_end;
  int64_t positions;
  int64_t inputs;
  int64_t outputs;
  const float* src;
  int64_t src_input;
  const float* weights;  ///< A tap's are inputs by outputs, dense.
  float* dst;
  int64_t dst_output;
  const float* bias;  ///< May be null.
};

struct DepthwiseKernels {
  struct Forms {
    void (*any)(const DepthwiseBlock&);
    /// For whole vectors of groups of one channel, and a small filter, which is one run. It may have a `stride`.
    void (*small)(const DepthwiseBlock&);
  };

  Forms floats;
  Forms integers;  ///< Of i32, which wrap. It has no small form.
  Forms gradient;
  void (*planar)(const PlanarBlock&);
};

}  // namespace tenon::cpu
