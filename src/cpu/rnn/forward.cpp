#include "cpu/rnn/layer.hpp"
#include "cpu/rnn/rnn.hpp"

namespace tenon::cpu {
namespace {

struct ForwardPass : Pass {
  const RnnOptions& options;
  const detail::RnnQuantization& quantization;
  Precision precision;
  std::optional<Workspace> workspace;
};

class ForwardLayer : Layer {
 public:
  /// `y` may be `x` itself: a span of steps is read before any of it is written.
  ForwardLayer(const ForwardPass& pass, int64_t layer, int direction, const Sequence& x, const Sequence& y)
      : Layer(pass, layer, direction), call_(pass), x_(x), y_(y), adds_(direction == 1 && problem_.adds(layer)) {
    const int64_t batch = schedule_.batch();
    if (is_byte(problem_.type)) quantize();
    if (!x.in_place()) gathered_ = take_rows(scratch_, span_steps_ * batch, inputs_);
    add_biases();
    load_states();
    if (pass.workspace) {
      record_ = pass.workspace->record(layer, direction);
      return;
    }
    record_.gates = take_rows(scratch_, span_steps_ * batch, problem_.gates * padded(problem_.hidden));
    record_.extra = problem_.network.cell == Rnn::lstm ? c_ : take_rows(scratch_, batch, problem_.hidden);
    if (projection_) record_.unprojected = take_rows(scratch_, batch, problem_.hidden);
  }

  void run() const {
    Layer::run([&](const Share& share, Range steps) { multiply_input(share, steps); },
               [&](const Share& share, Range steps, int64_t step, int64_t turn) { advance(share, steps, step, turn); },
               [](const Share& /*share*/, Range /*steps*/) {});
    store_states();
  }

 private:
  bool trains() const { return call_.workspace.has_value(); }
  Sequence state(const ConstView& view) const { return Sequence::state(view, index_, schedule_, call_.precision); }

  void quantize() {
    const detail::RnnQuantization& scales = call_.quantization;
    if (input_) input_->quantize(call_.precision, scales.weights_scale, scratch_);
    recurrent_.quantize(call_.precision, scales.weights_scale, scratch_);
    if (projection_) projection_->quantize(call_.precision, scales.projection_scale, scratch_);
  }

  /// A row for each gate as the weights have them, and a fourth for the H of a linear GRU's n.
  void add_biases() {
    bias_ = take_zeros(scratch_, 4, problem_.hidden);
    const Range columns = {0, problem_.hidden};
    if (weights_.bias) add_piece({{0, problem_.gates}, columns}, last_matrix(*weights_.bias), bias_);
    if (!weights_.recurrent_bias) return;
    for (int gate = 0; gate < problem_.gates; ++gate) {
      const bool apart = problem_.network.cell == Rnn::gru_linear_before_reset && gate == new_gate;
      if (!apart && weights_.recurrent_bias->rank() == 1) continue;
      add_piece({{0, 1}, columns}, last_matrix(*weights_.recurrent_bias).from(position(gate), 0),
                bias_.from(apart ? 3 : position(gate)));
    }
  }

  void load_states() {
    const Range batch = {0, schedule_.batch()};
    for (Rows& h : h_) {
      h = take_zeros(scratch_, batch.size, max(problem_.state, problem_.outputs));
      if (!call_.options.initial_h) continue;
      state(*call_.options.initial_h).read(0, {batch, {0, problem_.state}}, h);
      kernels_.round(batch.size, problem_.state, h, call_.precision);
    }
    if (problem_.network.cell != Rnn::lstm) return;
    c_ = take_zeros(scratch_, batch.size, problem_.hidden);
    if (call_.options.initial_c) state(*call_.options.initial_c).read(0, {batch, {0, problem_.hidden}}, c_);
  }

  void store_states() const {
    if (call_.options.final_c)
      state(*call_.options.final_c).write(0, {{0, schedule_.batch()}, {0, problem_.hidden}}, c_);
    if (!call_.options.final_h) return;
    const Sequence final_h = state(*call_.options.final_h);
    // A sample's last h lies where its last turn left it.
    for (int64_t length = 0, longer = schedule_.batch(); longer > 0; ++length) {
      const int64_t first = schedule_.running(length);
      const Rows h = h_[(descends_ ? schedule_.steps() : length) % 2];
      if (first < longer) final_h.write(0, {{first, longer - first}, {0, problem_.outputs}}, h);
      longer = first;
    }
  }

  /// The sums of the gates, from `step` of this span on.
  Rows gates_at(Range steps, int64_t step) const {
    return record_.gates.from(schedule_.first_row(step) - (trains() ? 0 : schedule_.first_row(steps.begin)));
  }

  void multiply_input(const Share& share, Range steps) const {
    const int64_t first_row = schedule_.first_row(steps.begin);
    const std::optional<Rows> in_place = x_.in_place();
    const Rows x = in_place ? in_place->from(first_row) : gathered_;
    if (!in_place) {
      for (int64_t step = steps.begin; step < steps.begin + steps.size; ++step) {
        x_.read(step, running(share.inputs, step), x.from(schedule_.first_row(step) - first_row));
      }
      share.meet();
    }
    Term room[4];
    const auto terms = terms_of(room, [&](int gate) {
      return Term{x, position(gate), gate_of(gates_at(steps, steps.begin), gate), false};
    });
    for_each_in_span(share.hidden, steps, [&](Piece piece) {
      if (input_) return input_->multiply(piece, terms, false, [](Piece /*part*/) {});
      for (const Term& term : terms) copy_padded(piece, x, term.c);
    });
    share.meet();
  }

  /// Leaves no stale values in the padding of `to`, where subnormals would slow the cells.
  static void copy_padded(Piece piece, Rows from, Rows to) {
    copy_piece(piece, any_matrix(from), any_matrix(to));
    const int64_t end = piece.columns.begin + piece.columns.size;
    float zero = 0;
    if (piece.columns.size > 0) copy_piece({piece.rows, {end, padded(end) - end}}, {&zero}, any_matrix(to));
  }

  void advance(const Share& share, Range steps, int64_t step, int64_t turn) const {
    const int64_t row = trains() ? schedule_.first_row(step) : 0;
    const Rows next_h = h_[(turn + 1) % 2];
    CellStep cells = start_step(share, step, gates_at(steps, step));
    cells.extra = record_.extra.from(row);
    cells.h = h_[turn % 2];
    cells.next_h = projection_ ? record_.unprojected.from(row) : next_h;
    cells.c = c_;
    for (int gate = 0; gate < 4; ++gate) cells.bias[gate] = bias_.at(gate < problem_.gates ? position(gate) : gate);
    Term room[4];
    auto terms = terms_of(room, [&](int gate) { return Term{cells.h, position(gate), cells.gates[gate], true}; });

    if (trains()) copy_piece(running(share.state, step), any_matrix(cells.h), any_matrix(record_.h.from(row)));
    const Piece hidden = running(share.hidden, step);
    const bool backwards = turn % 2 != 0;
    if (problem_.network.cell == Rnn::gru_linear_before_reset) {
      terms[new_gate] = {cells.h, position(new_gate), cells.extra, false};
    } else if (problem_.network.cell == Rnn::gru) {
      recurrent_.multiply(hidden, terms.first(2), backwards,
                          [&](Piece part) { kernels_.gru_reset.forward(cells, part); });
      share.meet();
      terms[new_gate].a = cells.extra;
      terms = terms.last(1);
    }

    const auto emit = [&](Piece part) {
      const auto [rows, columns] = part;
      kernels_.round(rows.size, columns.size, next_h.from(rows.begin, columns.begin), call_.precision);
      y_.store(step, part, next_h, adds_, call_.precision);
    };
    recurrent_.multiply(hidden, terms, backwards, [&](Piece part) {
      cell_.forward(cells, part);
      if (!projection_) emit(part);
    });
    share.meet();
    if (!projection_) return;
    const Term projected = {cells.next_h, 0, next_h, false};
    projection_->multiply(running(share.outputs, step), {&projected, 1}, backwards, emit);
    share.meet();
  }

  const ForwardPass& call_;
  Sequence x_;
  Sequence y_;
  bool adds_;
  Rows gathered_;
  Rows bias_;
  Rows h_[2];  // Each turn reads one and writes the other.
  Rows c_;
  Record record_;  // In inference, room for one span or one step.
};

}  // namespace

void rnn(const RnnProblem& problem, const ConstView& x, const View& y, const RnnOptions& options,
         detail::RnnPacked packed, const detail::RnnQuantization& quantization) {
  detail::Scratch scratch;
  const Schedule schedule(x, options.lengths, scratch);
  if (schedule.batch() == 0) return;
  schedule.clear_padding(y, options.context, is_byte(y.type()) ? quantization.data_shift : 0);
  ForwardPass pass = {{problem, schedule, options.context, true, packed},
                      options,
                      quantization,
                      {x.type(), quantization.data_scale, quantization.data_shift}};
  if (options.attention) pass.attention.emplace(*options.attention, schedule);
  if (options.workspace) pass.workspace.emplace(problem, options.workspace->data());

  // Inference works in place in `y`, where each direction reads only the columns that it writes. Otherwise it needs a
  // second sequence: stacks that are only summed work in place there, and layers that cross take turns with `y`.
  const Sequence result(y, schedule, pass.precision);
  const bool crosses = problem.directions == 2 && !problem.network.separate_stacks;
  const bool needs_spare = problem.layers > 1 && (crosses || problem.network.direction == Rnn::both_sum);
  const Rows spare =
      needs_spare && !pass.workspace ? take_rows(scratch, schedule.rows(), problem.output_width(0)) : Rows{};
  const auto output_of = [&](int64_t layer) {
    const int64_t above = problem.layers - 1 - layer;
    if (above > 0 && pass.workspace) return Sequence(pass.workspace->output(layer), schedule);
    return above > 0 && needs_spare && (!crosses || above % 2 != 0) ? Sequence(spare, schedule) : result;
  };

  Sequence input(x, schedule, pass.precision);
  for (int64_t layer = 0; layer < problem.layers; ++layer) {
    const Sequence output = output_of(layer);
    for (int direction = 0; direction < problem.directions; ++direction) {
      ForwardLayer(pass, layer, direction, input.from_column(problem.first_input(layer, direction)),
                   output.from_column(problem.first_output(layer, direction)))
          .run();
    }
    if (pass.workspace && layer + 1 < problem.layers) pass.drop(options.dropout, layer, pass.workspace->output(layer));
    input = output;
  }
}

}  // namespace tenon::cpu
