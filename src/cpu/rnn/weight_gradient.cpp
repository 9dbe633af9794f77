// The parameters' gradients are sums over all steps at once: products and reductions of what the workspace holds.

#include "cpu/matmul.hpp"
#include "cpu/reduce.hpp"
#include "cpu/rnn/rnn.hpp"
#include "cpu/rnn/sequence.hpp"
#include "cpu/rnn/workspace.hpp"

namespace tenon::cpu {
namespace {

/// Some gates of a gradient, whose first axis they are.
View gates_of(const View& gradient, Range gates) {
  Dims shape = gradient.shape();
  shape[0] = gates.size;
  return {advance(gradient.data(), gates.begin * gradient.strides()[0] * size_of(gradient.type())),
          Layout(gradient.type(), shape, gradient.strides())};
}

/// `view` with a first axis of size 1.
View lifted(const View& view) {
  Dims shape = {1};
  Dims strides = {0};
  for (int axis = 0; axis < view.rank(); ++axis) {
    shape.push_back(view.shape()[axis]);
    strides.push_back(view.strides()[axis]);
  }
  return {view.data(), Layout(view.type(), shape, strides)};
}

class WeightGradient {
 public:
  WeightGradient(const RnnProblem& problem, int64_t rows, const RnnBackwardWeightsOptions& options)
      : problem_(problem),
        rows_(rows),
        pitch_(padded(problem.hidden)),
        accumulate_(options.accumulate),
        context_(options.context) {
    if (problem.type == Type::bf16) context_.math_mode = MathMode::bf16;
  }

  void compute(const Record& record, Rows x, const RnnDiffWeights& diff) const {
    if (diff.input) multiply(record.diff_gates, x, *diff.input);
    if (diff.bias) sum(record.diff_gates, *diff.bias);
    if (diff.peephole) sum(record.diff_peephole, *diff.peephole);
    if (diff.projection) multiply(record.diff_projected, record.unprojected, lifted(*diff.projection));

    // In a GRU, n meets R through other factors than the gates before and after it.
    const bool linear = problem_.network.cell == Rnn::gru_linear_before_reset;
    const int64_t n = problem_.is_gru() ? problem_.network.gate_positions[new_gate] : problem_.gates;
    const auto recur = [&](Range gates, Rows diff_sums, Rows h) {
      if (gates.size <= 0) return;
      if (diff.recurrent) multiply(diff_sums, h, gates_of(*diff.recurrent, gates));
      if (diff.recurrent_bias && diff.recurrent_bias->rank() == 2)
        sum(diff_sums, gates_of(*diff.recurrent_bias, gates));
    };
    recur({0, n}, record.diff_gates, record.h);
    if (n == problem_.gates) return;
    recur({n, 1}, linear ? record.diff_extra : record.diff_gates.from(0, n * pitch_), linear ? record.h : record.extra);
    recur({n + 1, problem_.gates - n - 1}, record.diff_gates.from(0, (n + 1) * pitch_), record.h);
    if (diff.recurrent_bias && diff.recurrent_bias->rank() == 1) sum(record.diff_extra, lifted(*diff.recurrent_bias));
  }

 private:
  /// to[gate, i, j] = the sum over the rows of diff[gate, i] * x[j]
  void multiply(Rows diff, Rows x, const View& to) const {
    if (to.count() == 0) return;
    const Dims& shape = to.shape();
    matmul({ConstView(diff.data, {shape[0], shape[1], rows_}, {pitch_, 1, diff.stride}),
            ConstView(x.data, {rows_, shape[2]}, {x.stride, 1}),
            to,
            {.beta = accumulate_ ? 1.0F : 0.0F}},
           context_);
  }

  /// to[gate, i] = the sum over the rows of diff[gate, i]
  void sum(Rows diff, const View& to) const {
    const Piece all = {{0, to.shape()[0]}, {0, to.shape()[1]}};
    detail::Scratch scratch;
    const Rows sums = take_rows(scratch, all.rows.size, all.columns.size);
    reduce({diff.data, {rows_, all.rows.size, all.columns.size}, {diff.stride, pitch_, 1}},
           {sums.data, {1, all.rows.size, all.columns.size}, {0, sums.stride, 1}}, {.context = context_});
    if (accumulate_) add_piece(all, last_matrix(to), sums);
    copy_piece(all, any_matrix(sums), last_matrix(to));
  }

  const RnnProblem& problem_;
  int64_t rows_;
  int64_t pitch_;
  bool accumulate_;
  Context context_;
};

/// The sums of no rows.
void clear(std::span<const RnnDiffWeights> diff_weights, const RnnBackwardWeightsOptions& options) {
  if (options.accumulate) return;
  for (const RnnDiffWeights& diff : diff_weights) {
    for (const auto& gradient :
         {diff.input, diff.recurrent, diff.bias, diff.recurrent_bias, diff.peephole, diff.projection}) {
      if (gradient && gradient->count() > 0) fill(*gradient, 0, options.context);
    }
  }
}

}  // namespace

void rnn_backward_weights(const RnnProblem& problem, const ConstView& x, const ConstView& workspace,
                          std::span<const RnnDiffWeights> diff_weights, const RnnBackwardWeightsOptions& options) {
  detail::Scratch scratch;
  const Schedule schedule(x, options.lengths, scratch);
  if (schedule.rows() == 0) return clear(diff_weights, options);
  const Sequence sequence(x, schedule);
  std::optional<Rows> first = sequence.in_place();
  if (!first) {
    first = take_rows(scratch, schedule.rows(), problem.inputs);
    sequence.read_all(problem.inputs, *first, options.context);
  }

  const Workspace kept(problem, workspace.data());
  const WeightGradient gradient(problem, schedule.rows(), options);
  for (int64_t layer = 0; layer < problem.layers; ++layer) {
    const Rows input = layer == 0 ? *first : kept.output(layer - 1);
    for (int direction = 0; direction < problem.directions; ++direction) {
      gradient.compute(kept.record(layer, direction), input.from(0, problem.first_input(layer, direction)),
                       diff_weights[problem.index(layer, direction)]);
    }
  }
}

}  // namespace tenon::cpu
