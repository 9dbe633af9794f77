#include "cpu/tile_loop.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/tile_buffer.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// Sums are cut into tasks of at least this many elements, which hides the cost of folding each,
constexpr int64_t least_task_elements = 32768;
// and into about this many at most, which keeps 64 threads evenly busy and bounds the partial sums.
constexpr int64_t most_tasks = 256;

using Operands = std::span<const TileOperand>;
using Kernel = FunctionRef<void(const Tile&)>;

bool is_wanted_sum(const TileOperand& operand) { return operand.role == Role::sum && operand.view != nullptr; }

/// One thread's buffers, and its walk through tiles.
class Worker {
 public:
  Worker(const Tiling& tiling, Operands operands, Kernel kernel)
      : tiling_(tiling), operands_(operands), kernel_(kernel) {
    tile_.uniform = tiling.uniform();
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (tiling.staged(i)) {
        const TileBuffer& buffer = buffers_[i].emplace(tiling, operands[i], i, scratch_.take<float>(buffer_elements));
        tile_.data[i] = buffer.data();
        tile_.row_bytes[i] = buffer.row_bytes();
      } else {
        tile_.row_bytes[i] = tiling.row_stride(i) * size_of(operands[i].type);
      }
    }
  }

  const TileBuffer& buffer(int operand) const { return *buffers_[operand]; }

  /// Runs tiles [begin, end), and leaves their terms in the buffers of the sums.
  void run(int64_t begin, int64_t end) {
    for (int i = 0; i < std::ssize(operands_); ++i) {
      if (operands_[i].role == Role::sum) buffers_[i]->clear();
    }
    LoopCursor cursor(tiling_.tiles(), 0, begin);
    for (int64_t tile = begin; tile < end; ++tile, cursor.next()) run_tile(cursor);
  }

 private:
  void run_tile(const LoopCursor& cursor) {
    const TileReach reach = tiling_.reach_at(cursor);
    tile_.count = tiling_.step_elements() * reach.cut * reach.outer;
    tile_.columns = tiling_.step_elements() * min(reach.cut, tiling_.row_steps());
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const auto& [role, view, type, accumulate] = operands_[i];
      if (!buffers_[i]) {
        tile_.data[i] = const_cast<void*>(advance(view->data(), cursor.offset(i) * size_of(type)));
      } else if (role == Role::input || role == Role::parameter) {
        buffers_[i]->read(cursor.offset(i), reach);
      }
    }
    kernel_(tile_);
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const auto& [role, view, type, accumulate] = operands_[i];
      if (buffers_[i] && role == Role::output && view != nullptr) buffers_[i]->write(cursor.offset(i), reach);
    }
  }

  const Tiling& tiling_;
  Operands operands_;
  Kernel kernel_;
  detail::Scratch scratch_;
  std::optional<TileBuffer> buffers_[max_loop_operands];
  Tile tile_;
};

// A task is a fixed chunk of one group's tiles. A group's chunks are then folded in a fixed order.
void run_with_sums(const Tiling& tiling, Operands operands, Kernel kernel, int64_t count, int threads) {
  const int64_t group_tiles = tiling.tiles_per_group();
  const int64_t groups = loop_count(tiling.tiles()) / group_tiles;
  const int64_t tasks = std::bit_floor<std::uint64_t>(std::clamp<int64_t>(count / least_task_elements, 1, most_tasks));
  const int64_t chunks = min(divide_up(tasks, groups), group_tiles);
  const auto first_tile = [&](int64_t task) {
    return task / chunks * group_tiles + task % chunks * group_tiles / chunks;
  };
  const auto write_totals = [&](const TileBuffer& sum, int operand, int64_t group, float* totals) {
    const LoopCursor cursor(tiling.tiles(), 0, group * group_tiles);
    sum.write_totals(totals, cursor.offset(operand), tiling.reach_at(cursor));
  };

  detail::Scratch scratch;
  float* partials[max_loop_operands] = {};
  for (int i = 0; i < std::ssize(operands) && chunks > 1; ++i) {
    if (!is_wanted_sum(operands[i])) continue;
    partials[i] = scratch.take<float>(groups * chunks * TileBuffer(tiling, operands[i], i, nullptr).total_count());
  }

  parallel_for(threads, groups * chunks, [&](int64_t begin, int64_t end) {
    detail::Scratch own;
    auto* const totals = own.take<float>(2 * buffer_elements);
    Worker worker(tiling, operands, kernel);
    for (int64_t task = begin; task < end; ++task) {
      worker.run(first_tile(task), first_tile(task + 1));
      for (int i = 0; i < std::ssize(operands); ++i) {
        if (!is_wanted_sum(operands[i])) continue;
        const TileBuffer& sum = worker.buffer(i);
        sum.fold(totals);
        if (chunks == 1) {
          write_totals(sum, i, task, totals);
        } else {
          std::copy_n(totals, sum.total_count(), partials[i] + task * sum.total_count());
        }
      }
    }
  });

  for (int i = 0; i < std::ssize(operands); ++i) {
    if (partials[i] == nullptr) continue;
    const TileBuffer sum(tiling, operands[i], i, nullptr);
    for (int64_t group = 0; group < groups; ++group) {
      float* const totals = partials[i] + group * chunks * sum.total_count();
      kernels().tile.fold(totals, chunks, sum.total_count());
      write_totals(sum, i, group, totals);
    }
  }
}

void write_empty_sums(Operands operands, const Context& context) {
  for (const TileOperand& operand : operands) {
    if (!is_wanted_sum(operand) || operand.accumulate) continue;
    fill(View(const_cast<void*>(operand.view->data()), *operand.view), 0, context);
  }
}

}  // namespace

void for_each_tile(const Dims& shape, Operands operands, Kernel kernel, const Context& context) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  if (count == 0) return write_empty_sums(operands, context);

  const Tiling tiling(shape, operands);
  int64_t nanoseconds = 0;
  for (const TileOperand& operand : operands) {
    if (operand.view != nullptr) nanoseconds += nanoseconds_to_move(operand.view->count() * sizeof(float));
  }
  const int threads = threads_for(context, nanoseconds);
  if (std::ranges::any_of(operands, is_wanted_sum)) return run_with_sums(tiling, operands, kernel, count, threads);
  parallel_for(threads, loop_count(tiling.tiles()),
               [&](int64_t begin, int64_t end) { Worker(tiling, operands, kernel).run(begin, end); });
}

}  // namespace tenon::cpu
