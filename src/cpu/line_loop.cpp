#include "cpu/line_loop.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// A kernel call takes about this many elements, which hides its cost and keeps the buffers in L1.
constexpr int64_t batch_elements = 2048;
// Lines that lie across memory are fetched this many at a time, to use whole cache lines,
constexpr int64_t transposed_lines = 16;
// as long as that stays in L2.
constexpr int64_t most_transposed_elements = 1 << 17;

class LineLoop {
 public:
  LineLoop(std::span<const TileOperand> operands, LineWalk walk) : operands_(operands), divisible_(walk.divisible) {
    const Dims& shape = operands[0].view->shape();
    LoopAxis axes[max_rank];
    for (int axis = 0; axis < shape.size(); ++axis) {
      axes[axis] = {.size = shape[axis]};
      for (int i = 0; i < std::ssize(operands); ++i) {
        const ConstView* const view = operands[i].view;
        const int own = view != nullptr ? axis - shape.size() + view->rank() : -1;
        const int64_t size = own >= 0 ? view->shape()[own] : 1;
        if (size > 1) axes[axis].strides[i] = view->strides()[own];
        if (axis == walk.axis) lengths_[i] = size;
      }
    }
    line_ = std::exchange(axes[walk.axis], {.size = 1});
    plan_ = plan_loops(std::span(axes, shape.size()));
    if (divisible_) join_lines();

    piece_ = divisible_ ? min(line_.size, batch_elements) : line_.size;
    const int64_t longest = divisible_ ? piece_ : *std::max_element(lengths_, lengths_ + operands.size());
    const bool across = line_.strides[0] != 1 && longest * transposed_lines <= most_transposed_elements;
    batch_ = min(round_up(divide_up(batch_elements, longest), across ? transposed_lines : 1), plan_.axes[0].size);
    neighbours_ = std::exchange(plan_.axes[0], in_steps_of(plan_.axes[0], batch_));
  }

  int64_t tasks() const { return loop_count(plan_) * pieces(); }

  void run(int64_t begin, int64_t end, FunctionRef<void(const Lines&)> kernel) const {
    detail::Scratch scratch;
    Buffer buffers[max_loop_operands];
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const auto& [view, role, type, accumulate] = operands_[i];
      if (view == nullptr || (view->type() == type && (lengths_[i] == 1 || line_.strides[i] == 1))) continue;
      buffers[i].data = scratch.take<char>(batch_ * length_of(i, piece_) * size_of(type));
      if (role != Role::output) buffers[i].reader.emplace(view->type(), type);
      if (role != Role::input) buffers[i].writer.emplace(type, view->type());
    }
    LoopCursor batch(plan_, 0, begin / pieces());
    for (int64_t task = begin, piece = begin % pieces(); task < end; ++task) {
      run_task(batch, piece * piece_, buffers, kernel);
      if (++piece == pieces()) piece = 0;
      if (piece == 0) batch.next();
    }
  }

 private:
  struct Buffer {
    void* data = nullptr;
    std::optional<PlaneCopier> reader;
    std::optional<PlaneCopier> writer;
  };

  int64_t pieces() const { return piece_ < line_.size ? divide_up(line_.size, piece_) : 1; }
  int64_t length_of(int operand, int64_t piece) const { return divisible_ ? piece : lengths_[operand]; }

  void join_lines() {
    const auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * line_.size; };
    if (!std::ranges::equal(plan_.axes[0].strides, line_.strides, continues)) return;
    line_.size *= plan_.axes[0].size;
    std::shift_left(plan_.axes, plan_.axes + plan_.rank, 1);
    plan_.axes[plan_.rank - 1] = {.size = 1};
  }

  void run_task(const LoopCursor& batch, int64_t start, const Buffer* buffers,
                FunctionRef<void(const Lines&)> kernel) const {
    Lines lines = {min(batch_, neighbours_.size - batch.coordinate(0) * batch_), min(piece_, line_.size - start)};
    void* homes[max_loop_operands] = {};
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const ConstView* const view = operands_[i].view;
      if (view == nullptr) continue;
      const int64_t offset = batch.offset(i) + start * line_.strides[i];
      const int64_t length = length_of(i, lines.length);
      homes[i] = const_cast<void*>(advance(view->data(), offset * size_of(view->type())));
      lines.data[i] = buffers[i].data != nullptr ? buffers[i].data : homes[i];
      lines.steps[i] = buffers[i].data != nullptr ? length : neighbours_.strides[i];
      if (!buffers[i].reader) continue;
      const LoopAxis axes[] = {{length, {1, line_.strides[i]}}, {lines.count, {length, neighbours_.strides[i]}}};
      (*buffers[i].reader)(axes, homes[i], lines.data[i]);
    }
    kernel(lines);
    for (int i = 0; i < std::ssize(operands_); ++i) {
      if (!buffers[i].writer) continue;
      const int64_t length = lines.steps[i];
      const LoopAxis axes[] = {{length, {line_.strides[i], 1}}, {lines.count, {neighbours_.strides[i], length}}};
      (*buffers[i].writer)(axes, lines.data[i], homes[i]);
    }
  }

  std::span<const TileOperand> operands_;
  bool divisible_;
  int64_t lengths_[max_loop_operands] = {};
  LoopAxis line_;
  LoopAxis neighbours_;  // From one line of a batch to the next.
  LoopPlan plan_;        // Over batches.
  int64_t piece_;
  int64_t batch_;
};

}  // namespace

void for_each_line(std::span<const TileOperand> operands, LineWalk walk, FunctionRef<void(const Lines&)> kernel,
                   const Context& context) {
  const int64_t count = operands[0].view->count();
  if (count == 0) return;
  const LineLoop loop(operands, walk);
  parallel_for(threads_for(context, nanoseconds_to_move(count * int64_t{sizeof(float)}) * walk.effort), loop.tasks(),
               [&](int64_t begin, int64_t end) { loop.run(begin, end, kernel); });
}

}  // namespace tenon::cpu
