#include "cpu/panels.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// A group of lines with more elements would not stay in L2 between its passes,
constexpr int64_t most_whole_elements = 1 << 17;
// so it is cut into pieces of this many.
constexpr int64_t piece_elements = 1 << 15;

// Enough for a kernel call to hide its cost; fewer where the buffers of staged operands must stay in L1.
constexpr int64_t batch_elements = 16384;
constexpr int64_t staged_batch_elements = 2048;

// A run of fewer elements leaves so much of a vector empty that transposing pays.
constexpr int64_t least_run = 13;

constexpr int64_t floats_per_line = cache_line / sizeof(float);

Grain choose_grain(const LoopAxis& line, const LoopAxis& neighbours, int lead) {
  if (line.size < least_run || neighbours.size < least_run)
    return line.size >= neighbours.size ? Grain::along : Grain::across;
  return std::abs(line.strides[lead]) <= std::abs(neighbours.strides[lead]) ? Grain::along : Grain::across;
}

/// The statistics of each piece of each line, piece by piece. Without peaks, the sums simply add up.
struct PieceStatistics {
  int64_t pieces;
  int64_t lines;
  float* peaks;
  float* sums;

  /// Leaves those of the whole line in the place of its first piece.
  void merge(int64_t line) const {
    const auto peak_of = [&](int64_t piece) { return peaks != nullptr ? peaks[piece * lines + line] : 0.0F; };
    float peak = peak_of(0);
    for (int64_t piece = 1; piece < pieces; ++piece) peak = std::max(peak, peak_of(piece));
    double sum = 0;
    for (int64_t piece = 0; piece < pieces; ++piece)
      sum += sums[piece * lines + line] * std::exp(peak_of(piece) - peak);
    sums[line] = static_cast<float>(sum);
    if (peaks != nullptr) peaks[line] = peak;
  }
};

template <class T>
T* from(T* array, int64_t first) {
  return array != nullptr ? array + first : nullptr;
}

}  // namespace

/// One thread's buffers.
class Panels::Worker {
 public:
  Worker(const Panels& panels, PanelKernel kernel) : panels_(panels), kernel_(kernel) {
    const int64_t length = panels.piece_length_;
    work_ =
        scratch_.take<float>(along() ? group_elements + group_lines * floats_per_line + length : group_lines * length);
    for (int i = 0; i < panel_operands; ++i) {
      if (!panels.staged_[i]) continue;
      const Type type = panels.views_[i]->type();
      copiers_[i].emplace(i == 0 ? panels.type_ : type, i == 0 ? type : panels.type_);
      buffers_[i] = scratch_.take<float>(panels.batch_lines_ * length);
    }
  }

  void run(const Batch& batch, int64_t piece, Panel panel) const {
    const int64_t start = piece * panels_.piece_length_;
    panel.lines = batch.lines;
    panel.length = min(panels_.piece_length_, panels_.line_.size - start);
    panel.work = work_;
    panel.scales = from(panel.scales, batch.first);
    panel.peaks = from(panel.peaks, batch.first);
    panel.sums = from(panel.sums, batch.first);

    const int64_t runs = along() ? panel.lines : panel.length;
    const int64_t count = along() ? panel.length : panel.lines;
    const LoopAxis& outer = along() ? panels_.plan_.axes[0] : panels_.line_;
    const LoopAxis& inner = along() ? panels_.line_ : panels_.plan_.axes[0];
    void* homes[panel_operands] = {};
    for (int i = 0; i < panel_operands; ++i) {
      const ConstView* view = panels_.views_[i];
      if (view == nullptr) continue;
      const int64_t offset = batch.offsets[i] + start * panels_.element_stride(i);
      homes[i] = const_cast<void*>(advance(view->data(), offset * size_of(view->type())));
      panel.data[i] = copiers_[i] ? buffers_[i] : homes[i];
      panel.steps[i] = copiers_[i] ? count : outer.strides[i];
      if (i > 0 && copiers_[i])
        (*copiers_[i])({runs, count, homes[i], outer.strides[i], inner.strides[i], buffers_[i], count, 1});
    }
    kernel_(panel);
    if (copiers_[0] && panel.pass != Pass::measure)
      (*copiers_[0])({runs, count, buffers_[0], count, 1, homes[0], outer.strides[0], inner.strides[0]});
  }

 private:
  bool along() const { return panels_.grain_ == Grain::along; }

  const Panels& panels_;
  PanelKernel kernel_;
  detail::Scratch scratch_;
  float* work_;
  float* buffers_[panel_operands] = {};
  std::optional<PlaneCopier> copiers_[panel_operands];
};

Panels::Panels(std::initializer_list<const ConstView*> operands, int axis, const Context& context) {
  std::copy(operands.begin(), operands.end(), views_);
  const int lead = views_[0] != nullptr ? 0 : 1;
  const Dims& shape = views_[lead]->shape();
  LoopAxis axes[max_rank];
  for (int a = 0; a < shape.size(); ++a) {
    axes[a] = {.size = shape[a]};
    for (int i = 0; i < max_loop_operands; ++i) axes[a].strides[i] = views_[i] != nullptr ? views_[i]->strides()[a] : 0;
  }
  line_ = std::exchange(axes[axis], {.size = 1});
  plan_ = plan_loops(std::span(axes, shape.size()));
  if (plan_.axes[0].size < least_run && line_.size < group_lines && plan_.axes[1].size > plan_.axes[0].size)
    move_inward(plan_, 1, 0);

  grain_ = choose_grain(line_, plan_.axes[0], lead);
  const bool along = grain_ == Grain::along;
  const auto is_bf16 = [](const ConstView* view) { return view == nullptr || view->type() == Type::bf16; };
  type_ = along && std::all_of(views_, views_ + panel_operands, is_bf16) ? Type::bf16 : Type::f32;
  for (int i = 0; i < panel_operands; ++i) {
    staged_[i] =
        views_[i] != nullptr && (views_[i]->type() != type_ || (along ? element_stride(i) : line_stride(i)) != 1);
  }

  const int64_t together = along ? 1 : group_lines;
  piece_length_ = line_.size <= most_whole_elements / together ? line_.size : piece_elements / together;
  const int64_t room = std::count(staged_, staged_ + panel_operands, true) > 0 ? staged_batch_elements : batch_elements;
  batch_lines_ = min(round_up(divide_up(room, piece_length_), together), plan_.axes[0].size);
  threads_ = threads_for(context, 2 * nanoseconds_to_move(views_[lead]->count() * int64_t{sizeof(float)}));
}

void Panels::walk(int64_t begin, int64_t end, FunctionRef<void(const Batch&)> visit) const {
  const LoopAxis& neighbours = plan_.axes[0];
  const int64_t batches_per_plane = divide_up(neighbours.size, batch_lines_);
  int64_t plane = begin / batches_per_plane;
  int64_t line = begin % batches_per_plane * batch_lines_;
  LoopCursor cursor(plan_, 1, plane);
  for (int64_t left = end - begin; left > 0; --left) {
    Batch batch{.first = plane * neighbours.size + line, .lines = min(batch_lines_, neighbours.size - line)};
    for (int i = 0; i < max_loop_operands; ++i) batch.offsets[i] = cursor.offset(i) + line * neighbours.strides[i];
    visit(batch);
    line += batch_lines_;
    if (line < neighbours.size) continue;
    line = 0;
    ++plane;
    cursor.next();
  }
}

void Panels::for_each_batch(FunctionRef<void(const Batch&)> visit) const {
  parallel_for(threads_, batches(), [&](int64_t begin, int64_t end) { walk(begin, end, visit); });
}

void Panels::run(PanelKernel kernel, const Panel& formula) const {
  if (piece_length_ < line_.size) return run_in_pieces(kernel, formula);
  parallel_for(threads_, batches(), [&](int64_t begin, int64_t end) {
    const Worker worker(*this, kernel);
    walk(begin, end, [&](const Batch& batch) { worker.run(batch, 0, formula); });
  });
}

// Measures every piece, merges each line's statistics in a fixed order, and then reads the pieces again.
void Panels::run_in_pieces(PanelKernel kernel, const Panel& formula) const {
  const int64_t pieces = divide_up(line_.size, piece_length_);
  const int64_t count = lines();
  const bool has_peaks = views_[2] == nullptr;  // A gradient has a second input, and a plain sum.
  detail::Scratch scratch;
  const PieceStatistics statistics{pieces, count, has_peaks ? scratch.take<float>(pieces * count) : nullptr,
                                   scratch.take<float>(pieces * count)};
  const auto run_pass = [&](Pass pass) {
    parallel_for(threads_, batches() * pieces, [&](int64_t begin, int64_t end) {
      const Worker worker(*this, kernel);
      Panel panel = formula;
      panel.pass = pass;
      for (int64_t task = begin; task < end; ++task) {
        const int64_t piece = task % pieces;
        const int64_t first = pass == Pass::measure ? piece * count : 0;
        panel.peaks = from(statistics.peaks, first);
        panel.sums = statistics.sums + first;
        walk(task / pieces, task / pieces + 1, [&](const Batch& batch) { worker.run(batch, piece, panel); });
      }
    });
  };

  run_pass(Pass::measure);
  parallel_for(threads_, count, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) statistics.merge(line);
  });
  if (formula.peaks != nullptr) std::copy_n(statistics.peaks, count, formula.peaks);
  if (formula.sums != nullptr) std::copy_n(statistics.sums, count, formula.sums);
  if (formula.pass == Pass::whole) run_pass(Pass::apply);
}

}  // namespace tenon::cpu
