#include "cpu/tile_loop.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "core/memory.hpp"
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

// Tensors that total less are mostly in L2.
constexpr int64_t least_prefetched_bytes = int64_t{2} << 20;
// The longest row that is prefetched whole during the one before it.
constexpr int64_t prefetched_row_bytes = 4096;

using Operands = std::span<const TileOperand>;
using Kernel = FunctionRef<void(const Tile&)>;

bool is_wanted_sum(const TileOperand& operand) { return operand.role == Role::sum && operand.view != nullptr; }

int64_t bytes_of(Operands operands) {
  int64_t bytes = 0;
  for (const TileOperand& operand : operands) {
    if (operand.view != nullptr) bytes += operand.view->count() * size_of(operand.view->type());
  }
  return bytes;
}

/// What suits the operands, if the outputs' addresses allow it.
Traffic choose_traffic(const Tiling& tiling, Operands operands, int64_t footprint) {
  const int64_t bytes = max(bytes_of(operands), footprint);
  // Even from L2, the stores of a sum would wait behind those of the outputs.
  const bool summing = std::ranges::count(operands, Role::sum, &TileOperand::role) > 0;
  if (bytes < least_prefetched_bytes && !summing) return Traffic::cached;
  if (bytes < least_streaming_bytes()) return Traffic::prefetched;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (operands[i].role != Role::output) continue;
    // A line that is written in part, or that was just read, goes through the cache anyway.
    const auto shares_memory = [&](const TileOperand& other) {
      return other.role == Role::input && other.view->data() == operands[i].view->data();
    };
    const bool ragged = tiling.columns() % aligned_elements != 0;
    if (tiling.staged(i) || ragged || std::ranges::any_of(operands, shares_memory)) return Traffic::prefetched;
  }
  return Traffic::streamed;
}

/// Whether prefetching goes by rows, because they are short and apart. Otherwise it runs straight on.
bool prefetches_rows(const Tiling& tiling, int operand, int64_t size) {
  return !tiling.one_row() && tiling.row_stride(operand) != tiling.columns() &&
         tiling.columns() * size <= prefetched_row_bytes;
}

/// One thread's buffers, and its walk through tiles.
class Worker {
 public:
  Worker(const Tiling& tiling, Operands operands, Kernel kernel, Traffic traffic)
      : tiling_(tiling), operands_(operands), kernel_(kernel), traffic_(traffic) {
    tile_.uniform = tiling.uniform();
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (tiling.staged(i)) {
        auto* const memory = scratch_.take<float>(TileBuffer::room);
        buffers_[i] = std::construct_at(scratch_.take<TileBuffer>(1), tiling, operands[i], i, memory);
        tile_.data[i] = memory;
        tile_.row_bytes[i] = buffers_[i]->row_bytes();
        tile_.ahead_bytes[i] = 0;
      } else {
        const int64_t size = size_of(operands[i].type);
        tile_.row_bytes[i] = tiling.row_stride(i) * size;
        by_rows_[i] = traffic_ != Traffic::cached && prefetches_rows(tiling, i, size);
        tile_.ahead_bytes[i] = by_rows_[i] ? tile_.row_bytes[i] : prefetch_bytes;
      }
      tile_.last_ahead_bytes[i] = tile_.ahead_bytes[i];
    }
  }

  const TileBuffer& buffer(int operand) const { return *buffers_[operand]; }

  /// Runs tiles [begin, end), and leaves their terms in the buffers of the sums.
  void run(int64_t begin, int64_t end) {
    for (int i = 0; i < std::ssize(operands_); ++i) {
      if (operands_[i].role == Role::sum) buffers_[i]->clear();
    }
    LoopCursor cursor(tiling_.tiles(), 0, begin);
    for (int64_t tile = begin; tile < end; ++tile) run_tile(cursor);
  }

 private:
  // Leaves the cursor on the next tile.
  void run_tile(LoopCursor& cursor) {
    const TileReach reach = tiling_.reach_at(cursor);
    int64_t offsets[max_loop_operands];
    for (int i = 0; i < max_loop_operands; ++i) offsets[i] = cursor.offset(i);
    cursor.next();

    tile_.count = tiling_.step_elements() * reach.cut * reach.outer;
    tile_.columns = tiling_.step_elements() * min(reach.cut, tiling_.row_steps());
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const auto& [view, role, type, accumulate] = operands_[i];
      if (buffers_[i] == nullptr) {
        tile_.data[i] = const_cast<void*>(advance(view->data(), offsets[i] * size_of(type)));
      } else if (role != Role::output && role != Role::sum) {
        buffers_[i]->read(offsets[i], reach);
      }
      if (by_rows_[i]) {
        tile_.last_ahead_bytes[i] =
            (cursor.offset(i) - offsets[i]) * size_of(type) - (reach.outer - 1) * tile_.row_bytes[i];
      }
    }
    tile_.traffic = traffic_ == Traffic::streamed && !outputs_are_aligned() ? Traffic::prefetched : traffic_;
    kernel_(tile_);
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const auto& [view, role, type, accumulate] = operands_[i];
      const bool written = role == Role::output || role == Role::state;
      if (buffers_[i] != nullptr && written && view != nullptr) buffers_[i]->write(offsets[i], reach);
    }
  }

  bool outputs_are_aligned() const {
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const auto address = reinterpret_cast<std::intptr_t>(tile_.data[i]);
      if (operands_[i].role == Role::output && (address | tile_.row_bytes[i]) % cache_line != 0) return false;
    }
    return true;
  }

  const Tiling& tiling_;
  Operands operands_;
  Kernel kernel_;
  Traffic traffic_;
  detail::Scratch scratch_;
  TileBuffer* buffers_[max_loop_operands] = {};  // Null for an operand that is used where it lies.
  bool by_rows_[max_loop_operands] = {};
  Tile tile_;
};

// A task is a fixed chunk of one group's tiles. A group's chunks are then folded in a fixed order.
void run_with_sums(const Tiling& tiling, Operands operands, Kernel kernel, Traffic traffic, int64_t count,
                   int threads) {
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
    Worker worker(tiling, operands, kernel, traffic);
    for (int64_t task = begin; task < end; ++task) {
      worker.run(first_tile(task), first_tile(task + 1));
      for (int i = 0; i < std::ssize(operands); ++i) {
        if (!is_wanted_sum(operands[i])) continue;
        const TileBuffer& sum = worker.buffer(i);
        float* const totals = sum.fold();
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

// One Intel core gains nothing from bypassing the cache, so there it waits until the tensors are surely too large.
int64_t least_streaming_bytes() {
#if defined(__x86_64__)
  if (__builtin_cpu_is("intel")) return int64_t{96} << 20;
#endif
  return int64_t{48} << 20;
}

void for_each_tile(const Dims& shape, Operands operands, Kernel kernel, const Context& context, int effort,
                   int64_t footprint) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  if (count == 0) return write_empty_sums(operands, context);

  const Tiling tiling(shape, operands);
  const Traffic traffic = choose_traffic(tiling, operands, footprint);
  // Narrow elements take about as long as floats, since they are computed as floats.
  const int threads =
      threads_for(context, nanoseconds_to_move(count * sizeof(float)) * (std::ssize(operands) - 1) * effort);
  if (std::ranges::any_of(operands, is_wanted_sum))
    return run_with_sums(tiling, operands, kernel, traffic, count, threads);
  parallel_for(threads, loop_count(tiling.tiles()),
               [&](int64_t begin, int64_t end) { Worker(tiling, operands, kernel, traffic).run(begin, end); });
}

}  // namespace tenon::cpu
