#include "cpu/rnn/layer.hpp"

#include "core/threads.hpp"
#include "cpu/dropout.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// The product with the input takes this many rows at once: enough to run at full speed, and few enough that its sums
// are still in cache at their steps. It also bounds the memory of inference.
constexpr int64_t span_rows = 192;
// Weights that meet no more steps and rows than these are read where they lie.
constexpr int64_t most_plain_steps = 2;
constexpr int64_t most_plain_rows = 16;
// A meeting costs about this many times less than the start of a team.
constexpr int64_t meetings_per_start = 6;

CellKernels kernels_for(const Rnn& network, const RnnKernels& all) {
  if (network.cell == Rnn::lstm) return all.lstm;
  if (network.cell != Rnn::plain) return network.cell == Rnn::gru ? all.gru_blend : all.gru_linear;
  const Activation::Kind kind = network.activation.kind;
  return kind == Activation::tanh ? all.tanh : kind == Activation::sigmoid ? all.sigmoid : all.relu;
}

Range even_part(int64_t size, int64_t unit, int64_t parts, int64_t index) {
  const int64_t units = divide_up(size, unit);
  const auto start_of = [&](int64_t i) { return min(size, units * i / parts * unit); };
  return {start_of(index), start_of(index + 1) - start_of(index)};
}

/// Into how many groups a team should cut the batch. Each group then cuts `units` of columns among its members.
int64_t sample_groups(int64_t team_size, int64_t batch, int64_t units, int64_t unit) {
  // Bringing in the weights takes as long as this many rows.
  constexpr int64_t rows_to_fetch = 5;
  // The hardware prefetches past the end of a member's columns, into lines that another writes. That and the meetings
  // cost as much as this many more columns.
  constexpr int64_t cut_columns = 32;
  const auto cost = [&](int64_t groups) {
    const int64_t across = team_size / groups;
    const int64_t columns = divide_up(units, across) * unit + (across > 1 ? cut_columns : 0);
    return (divide_up(batch, groups) + rows_to_fetch) * columns;
  };
  int64_t best = 1;
  for (int64_t groups = 2; groups <= min(team_size, batch); ++groups) {
    if (cost(groups) < cost(best)) best = groups;
  }
  return best;
}

}  // namespace

void Pass::drop(const RnnDropout& how, int64_t layer, Rows output) const {
  if (how.probability == 0) return;
  const View rows(output.data, {schedule.rows(), problem.output_width(layer)}, {output.stride, 1});
  cpu::dropout(rows, how.probability, rows, {context, how.seed, how.offset * problem.layers + layer});
}

Layer::Layer(const Pass& pass, int64_t layer, int direction)
    : pass_(pass),
      problem_(pass.problem),
      schedule_(pass.schedule),
      weights_(problem_.weights[problem_.index(layer, direction)]),
      kernels_(kernels().rnn),
      cell_(kernels_for(problem_.network, kernels_)),
      index_(problem_.index(layer, direction)),
      inputs_(problem_.input_width(layer)),
      descends_(problem_.reversed(direction) == pass.forward),
      span_steps_(
          divide_up(schedule_.steps(), max(divide_up(schedule_.steps(), max(span_rows / schedule_.batch(), 1)), 1))),
      packs_(schedule_.steps() > most_plain_steps || schedule_.rows() > most_plain_rows || is_byte(problem_.type) ||
             pass.packed.input || pass.packed.recurrent || pass.packed.projection),
      recurrent_(factor(*weights_.recurrent, pass.packed.recurrent)) {
  if (weights_.input) input_.emplace(factor(*weights_.input, pass.packed.input));
  if (weights_.projection) projection_.emplace(factor(*weights_.projection, pass.packed.projection));
  if (!weights_.peephole) return;
  peephole_ = take_zeros(scratch_, 3, problem_.hidden);
  copy_piece({{0, 3}, {0, problem_.hidden}}, last_matrix(*weights_.peephole), any_matrix(peephole_));
}

Factor Layer::factor(const ConstView& weights, bool packed) {
  return {weights, pass_.forward,
          packed   ? Factor::packed
          : packs_ ? Factor::to_pack
                   : Factor::plain,
          pass_.context, scratch_};
}

int Layer::threads() const {
  if (!packs_) return 1;
  // Fewer rows than this wait for their weights, and take as long.
  constexpr int64_t least_rows = 3;
  constexpr double products_per_nanosecond = 50;
  const double step = static_cast<double>(max(schedule_.batch(), least_rows)) * problem_.gates *
                      static_cast<double>(problem_.hidden * problem_.state) / products_per_nanosecond;
  const auto nanoseconds = std::min(step * min(2 * schedule_.steps(), meetings_per_start), 0x1p60);
  return threads_for(pass_.context, static_cast<int64_t>(nanoseconds));
}

void Layer::run(FunctionRef<void(const Share&, Range)> before,
                FunctionRef<void(const Share&, Range, int64_t, int64_t)> each,
                FunctionRef<void(const Share&, Range)> after) const {
  run_team(threads(), [&](const Member& member) {
    const int64_t count = schedule_.steps();
    detail::Scratch scratch;
    const Share share = share_of(member, scratch);
    for (int64_t first = 0; first < count; first += span_steps_) {
      const int64_t size = min(span_steps_, count - first);
      const Range steps = {descends_ ? count - first - size : first, size};
      before(share, steps);
      for (int64_t turn = first; turn < first + size; ++turn)
        each(share, steps, descends_ ? count - 1 - turn : turn, turn);
      member.wait();  // The next span may give its rows to other samples.
      after(share, steps);
    }
  });
}

Layer::Share Layer::share_of(const Member& member, detail::Scratch& scratch) const {
  const int64_t batch = schedule_.batch();
  const int64_t unit = Factor::column_unit();
  const int64_t down = sample_groups(member.team_size(), batch, divide_up(problem_.hidden, unit), unit);
  const int64_t across = member.team_size() / down;
  const int64_t group = member.index() / across;
  const Range rows = group < down ? even_part(batch, 1, down, group) : Range{};
  const auto piece = [&](int64_t width) {
    return Piece{rows, even_part(width, unit, across, member.index() % across)};
  };
  return {member,
          across == 1,
          piece(inputs_),
          piece(problem_.hidden),
          piece(problem_.outputs),
          piece(problem_.state),
          pass_.attention ? scratch.take<float>(batch) : nullptr};
}

void Layer::for_each_in_span(Piece piece, Range steps, FunctionRef<void(Piece)> visit) const {
  if (piece.rows.size == schedule_.batch()) return visit({{0, schedule_.rows_of(steps).size}, piece.columns});
  for (int64_t step = steps.begin; step < steps.begin + steps.size; ++step) {
    Piece part = running(piece, step);
    part.rows.begin += schedule_.first_row(step) - schedule_.first_row(steps.begin);
    if (part.rows.size > 0) visit(part);
  }
}

CellStep Layer::start_step(const Share& share, int64_t step, Rows gates) const {
  CellStep cells = {.attention = share.attention, .slope = problem_.network.activation.alpha};
  for (int gate = 0; gate < problem_.gates; ++gate) cells.gates[gate] = gate_of(gates, gate);
  for (int row = 0; row < 3 && problem_.has_peephole; ++row) cells.peephole[row] = peephole_.at(row);
  if (pass_.attention) pass_.attention->read(step, {running(share.hidden, step).rows, {0, 1}}, {share.attention, 1});
  return cells;
}

}  // namespace tenon::cpu
