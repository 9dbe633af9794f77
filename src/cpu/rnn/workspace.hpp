#pragma once

#include "cpu/kernels/rnn.hpp"
#include "cpu/rnn/problem.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// The columns from one gate to the next.
inline int64_t padded(int64_t width) { return round_up(width, rnn_column_unit); }

/// Rows of scratch, uninitialised or zero.
Rows take_rows(detail::Scratch& scratch, int64_t rows, int64_t width);
Rows take_zeros(detail::Scratch& scratch, int64_t rows, int64_t width);

/// What training keeps of one layer in one direction, with the rows of a `Schedule`. `CellStep` has the meanings.
struct Record {
  Rows gates;  ///< Side by side, in the order of the weights.
  Rows extra;
  Rows h;
  Rows unprojected;
  // The backward pass over the data leaves these for that over the weights.
  Rows diff_gates;
  Rows diff_extra;
  Rows diff_peephole;
  Rows diff_projected;
};

/// A record for each layer and direction, and the output of each layer but the last. It is alike on every CPU.
class Workspace {
 public:
  explicit Workspace(const RnnProblem& problem, const void* data = nullptr);

  /// Of f32 elements for each row of a sequence.
  double row_size() const;

  Record record(int64_t layer, int direction) const;
  Rows output(int64_t layer) const;

 private:
  const RnnProblem& problem_;
  float* data_;
  Record strides_;
  int64_t record_stride_ = 0;
  int64_t output_stride_;
};

}  // namespace tenon::cpu
