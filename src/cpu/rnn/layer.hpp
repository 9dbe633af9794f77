#pragma once

#include "core/team.hpp"
#include "cpu/rnn/factor.hpp"
#include "cpu/rnn/sequence.hpp"
#include "cpu/rnn/workspace.hpp"

namespace tenon::cpu {

/// All that the layers of one call share.
struct Pass {
  /// Applies dropout to the output of `layer`, or to its gradient.
  void drop(const RnnDropout& how, int64_t layer, Rows output) const;

  const RnnProblem& problem;
  const Schedule& schedule;
  const Context& context;
  bool forward;
  detail::RnnPacked packed;
  std::optional<Sequence> attention;
};

/// One direction of one layer: what its forward and backward passes have in common.
///
/// One team of threads runs all the steps. Each member keeps the same samples and the same columns of every gate, so
/// its weights stay in its cache, and the members meet only where one reads what another wrote.
class Layer {
 protected:
  Layer(const Pass& pass, int64_t layer, int direction);

  /// What one member works on: some samples, and some columns of each width.
  struct Share {
    const Member& member;
    bool has_all_columns;
    Piece inputs;
    Piece hidden;
    Piece outputs;
    Piece state;
    float* attention;  ///< Room for the batch.

    /// Waits for the other columns of its samples.
    void meet() const {
      if (!has_all_columns) member.wait();
    }
  };

  /// Runs the team. It takes the steps in the order of the pass, in spans whose sums fit the cache, and calls
  /// `before(share, steps)`, then `each(share, steps, step, turn)`, then `after`. `turn` counts steps across spans.
  void run(FunctionRef<void(const Share&, Range)> before, FunctionRef<void(const Share&, Range, int64_t, int64_t)> each,
           FunctionRef<void(const Share&, Range)> after) const;

  /// Calls `visit` on the fewest pieces that cover the samples of `piece` among the packed rows of a span.
  void for_each_in_span(Piece piece, Range steps, FunctionRef<void(Piece)> visit) const;
  /// The part of `piece` whose samples run at `step`.
  Piece running(Piece piece, int64_t step) const {
    return {{piece.rows.begin, max(min(piece.rows.size, schedule_.running(step) - piece.rows.begin), 0)},
            piece.columns};
  }

  /// Where the weights have `gate`, and its columns in a matrix that has them all side by side.
  int position(int gate) const {
    return problem_.network.cell == Rnn::plain ? 0 : problem_.network.gate_positions[gate];
  }
  Rows gate_of(Rows gates, int gate) const { return gates.from(0, position(gate) * padded(problem_.hidden)); }

  /// The term that `make` gives for each gate, in `room`.
  template <class Make>
  std::span<Term> terms_of(Term (&room)[4], Make make) const {
    for (int gate = 0; gate < 4 && gate < problem_.gates; ++gate) room[gate] = make(gate);
    return std::span(room, problem_.gates);
  }

  /// A step with all that both passes give it but `extra` and `h`.
  CellStep start_step(const Share& share, int64_t step, Rows gates) const;

  detail::Scratch scratch_;
  const Pass& pass_;
  const RnnProblem& problem_;
  const Schedule& schedule_;
  const RnnWeights& weights_;
  const RnnKernels& kernels_;
  CellKernels cell_;  // Of a GRU, its second half.
  int64_t index_;
  int64_t inputs_;
  bool descends_;  // Whether this pass goes from the last step to the first.
  int64_t span_steps_;
  bool packs_;
  std::optional<Factor> input_;
  Factor recurrent_;
  std::optional<Factor> projection_;

 private:
  Factor factor(const ConstView& weights, bool packed);
  int threads() const;
  Share share_of(const Member& member, detail::Scratch& scratch) const;

  Rows peephole_;
};

}  // namespace tenon::cpu
