#include "cpu/reduce.hpp"
#include "cpu/rnn/layer.hpp"
#include "cpu/rnn/rnn.hpp"

namespace tenon::cpu {
namespace {

struct BackwardPass : Pass {
  const RnnBackwardDataOptions& options;
  Workspace workspace;
  Rows diff_attention;  ///< For each row, terms that all layers add to.
};

class BackwardLayer : Layer {
 public:
  /// With `adds`, the other direction has been through `dx`.
  BackwardLayer(const BackwardPass& pass, int64_t layer, int direction, const Sequence& dy, const Sequence& dx,
                bool adds)
      : Layer(pass, layer, direction),
        call_(pass),
        dy_(dy),
        dx_(dx),
        adds_(adds),
        record_(pass.workspace.record(layer, direction)),
        diff_h_(load_state(pass.options.diff_final_h, problem_.outputs)),
        diff_c_(load_state(pass.options.diff_final_c, problem_.hidden)),
        product_(take_rows(scratch_, schedule_.batch(), problem_.hidden)),
        diff_input_(take_rows(scratch_, span_steps_ * schedule_.batch(), inputs_)) {}

  void run() const {
    Layer::run([](const Share& /*share*/, Range /*steps*/) {},
               [&](const Share& share, Range /*steps*/, int64_t step, int64_t turn) { retreat(share, step, turn); },
               [&](const Share& share, Range steps) { multiply_input(share, steps); });
    store_state(call_.options.diff_initial_h, problem_.state, diff_h_);
    store_state(call_.options.diff_initial_c, problem_.hidden, diff_c_);
  }

 private:
  Rows load_state(const std::optional<ConstView>& view, int64_t width) {
    const Rows state = take_zeros(scratch_, schedule_.batch(), max(width, problem_.state));
    if (view) Sequence::state(*view, index_, schedule_).read(0, {{0, schedule_.batch()}, {0, width}}, state);
    return state;
  }

  void store_state(const std::optional<View>& view, int64_t width, Rows state) const {
    if (view) Sequence::state(*view, index_, schedule_).write(0, {{0, schedule_.batch()}, {0, width}}, state);
  }

  CellStep cells_at(const Share& share, int64_t step) const {
    const int64_t row = schedule_.first_row(step);
    CellStep cells = start_step(share, step, record_.gates.from(row));
    cells.extra = record_.extra.from(row);
    cells.h = record_.h.from(row);
    cells.diff_h = projection_ ? product_ : diff_h_;
    cells.diff_c = diff_c_;
    for (int gate = 0; gate < problem_.gates; ++gate)
      cells.diff_gates[gate] = gate_of(record_.diff_gates.from(row), gate);
    cells.diff_extra = problem_.network.cell == Rnn::gru ? product_ : record_.diff_extra.from(row);
    for (int i = 0; i < 3 && problem_.has_peephole; ++i) {
      cells.diff_peephole[i] = record_.diff_peephole.from(row, i * padded(problem_.hidden));
    }
    if (pass_.attention) cells.diff_attention = call_.diff_attention.from(row);
    return cells;
  }

  /// It ends without a meeting: a member needs only its own share of `diff_h_` to start the next.
  void retreat(const Share& share, int64_t step, int64_t turn) const {
    const CellStep cells = cells_at(share, step);
    const Piece hidden = running(share.hidden, step);
    const Piece outputs = running(share.outputs, step);
    const bool backwards = turn % 2 != 0;
    dy_.add_to(step, outputs, diff_h_);
    if (projection_) {
      const Term term = {record_.diff_projected.from(schedule_.first_row(step)), 0, product_, false};
      copy_piece(outputs, any_matrix(diff_h_), any_matrix(term.a));
      share.meet();
      projection_->multiply(hidden, {&term, 1}, backwards, [&](Piece part) { cell_.backward(cells, part); });
    } else {
      cell_.backward(cells, hidden);
    }
    share.meet();

    const Rnn::Cell cell = problem_.network.cell;
    Term room[4];
    auto terms = terms_of(room, [&](int gate) {
      return Term{cells.diff_gates[gate], position(gate), diff_h_, problem_.is_gru() || gate > 0};
    });
    if (cell == Rnn::gru_linear_before_reset) {
      terms[new_gate].a = cells.diff_extra;
    } else if (cell == Rnn::gru) {
      const Term term = {cells.diff_gates[new_gate], position(new_gate), product_, false};
      recurrent_.multiply(hidden, {&term, 1}, backwards, [&](Piece part) { kernels_.gru_reset.backward(cells, part); });
      share.meet();
      terms = terms.first(2);
    }
    recurrent_.multiply(running(share.state, step), terms, backwards, [](Piece /*part*/) {});
  }

  void multiply_input(const Share& share, Range steps) const {
    const int64_t first_row = schedule_.first_row(steps.begin);
    // The product writes whole vectors.
    const std::optional<Rows> in_place = padded(inputs_) == inputs_ ? dx_.in_place() : std::nullopt;
    const Rows sums = in_place ? in_place->from(first_row) : diff_input_;
    Term room[4];
    const auto terms = terms_of(room, [&](int gate) {
      return Term{gate_of(record_.diff_gates.from(first_row), gate), position(gate), sums,
                  gate > 0 || (in_place && adds_)};
    });
    for_each_in_span(share.inputs, steps, [&](Piece piece) {
      if (input_) return input_->multiply(piece, terms, false, [](Piece /*part*/) {});
      if (!terms[0].accumulate) copy_piece(piece, any_matrix(terms[0].a), any_matrix(sums));
      for (const Term& term : terms) {
        if (term.accumulate) add_piece(piece, any_matrix(term.a), sums);
      }
    });
    for (int64_t step = steps.begin; !in_place && step < steps.begin + steps.size; ++step) {
      dx_.store(step, running(share.inputs, step), sums.from(schedule_.first_row(step) - first_row), adds_);
    }
  }

  const BackwardPass& call_;
  Sequence dy_;
  Sequence dx_;
  bool adds_;
  Record record_;
  Rows diff_h_;
  Rows diff_c_;
  Rows product_;  // What passes from a product to a cell within one step.
  Rows diff_input_;
};

void sum_attention(const BackwardPass& pass, const View& diff_attention) {
  const Schedule& schedule = pass.schedule;
  schedule.clear_padding(diff_attention, pass.context);
  detail::Scratch scratch;
  const Rows sums = {scratch.take<float>(schedule.rows()), 1};
  const Rows terms = pass.diff_attention;
  reduce({terms.data, {schedule.rows(), pass.problem.hidden}, {terms.stride, 1}}, {sums.data, {schedule.rows(), 1}},
         {.context = pass.context});
  Sequence(diff_attention, schedule).write_all(1, sums, pass.context);
}

}  // namespace

void rnn_backward_data(const RnnProblem& problem, const ConstView& dy, const View& workspace, const View& dx,
                       const RnnBackwardDataOptions& options, detail::RnnPacked packed) {
  detail::Scratch scratch;
  const Schedule schedule(dy, options.lengths, scratch);
  if (schedule.batch() == 0) return;
  schedule.clear_padding(dx, options.context);
  BackwardPass pass = {
      {problem, schedule, options.context, false, packed}, options, Workspace(problem, workspace.data())};
  if (options.attention) {
    pass.attention.emplace(*options.attention, schedule);
    pass.diff_attention = take_zeros(scratch, schedule.rows(), problem.hidden);
  }

  // The layers take turns with two f32 sequences. The first writes to `dx`, unless that would round the sum of its two
  // directions twice.
  const bool stages = problem.directions == 2 && dx.type() != Type::f32;
  const int64_t width = max(problem.output_width(0), stages ? problem.inputs : 0);
  Rows between[2];
  for (int64_t i = 0; i < min(problem.layers - (stages ? 0 : 1), 2); ++i)
    between[i] = take_rows(scratch, schedule.rows(), width);

  Sequence above(dy, schedule);
  for (int64_t layer = problem.layers - 1; layer >= 0; --layer) {
    const Rows own = between[(problem.layers - 1 - layer) % 2];
    const Sequence below = layer > 0 || stages ? Sequence(own, schedule) : Sequence(dx, schedule);
    for (int direction = 0; direction < problem.directions; ++direction) {
      const int64_t first = problem.first_input(layer, direction);
      BackwardLayer(pass, layer, direction, above.from_column(problem.first_output(layer, direction)),
                    below.from_column(first), direction == 1 && first == 0)
          .run();
    }
    if (layer == 0 && stages) Sequence(dx, schedule).write_all(problem.inputs, own, options.context);
    if (layer > 0) pass.drop(options.dropout, layer - 1, own);
    above = below;
  }
  if (options.diff_attention) sum_attention(pass, *options.diff_attention);
}

}  // namespace tenon::cpu
