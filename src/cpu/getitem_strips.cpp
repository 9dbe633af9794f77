#include "cpu/getitem_strips.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/memory.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// A kernel call should move at least this many elements.
constexpr int64_t least_call_elements = 32;
// Where each column is a stream of its own through memory: as many as the hardware prefetcher follows.
constexpr int64_t crossing_width = 16;
// Streams that lie a multiple of a way apart compete for one set of L1.
constexpr int64_t l1_way_bytes = 4096;
constexpr int64_t l1_ways = 8;
// Where each column of a few rows has a cache line of its own, which must stay in L1.
constexpr int64_t strided_width = 256;
// A tile of a transposed picked tensor stays in L2, and takes several cache lines from each column.
constexpr int64_t tile_width = 256;
constexpr int64_t tile_bytes = 128 << 10;
// Narrower strips are not worth sharing among threads: memory streams in pieces of about this size.
constexpr int64_t least_shared_bytes = 1024;

// Prefetching runs this far ahead, enough to cover the latency of memory, unless the table fits in L2.
constexpr int64_t lookahead_bytes = 4096;
constexpr int64_t cached_table_bytes = 512 << 10;
// Beyond this, most accesses to a table miss L2.
constexpr int64_t distant_table_bytes = 2 << 20;

// 16-bit rows are left out, since their gradient visits the places in no order.
bool suits_tiles(const GetitemProblem& problem, const Positions& positions, const LoopAxis& run) {
  return size_of(problem.type) >= 4 && positions.places_are_even() && problem.places.axes[0].strides[0] == 1 &&
         run.size > crossing_width && run.strides[GetitemProblem::table_operand] == 1;
}

}  // namespace

Strips::Strips(const GetitemProblem& problem, const Positions& positions, int64_t least_count)
    : type_(problem.type), plan_(problem.row), element_size_(size_of(problem.type)) {
  const bool few_positions = problem.used < least_call_elements;
  if (few_positions && problem.used * plan_.axes[0].size < least_call_elements) {
    const auto shorter = [](const LoopAxis& a, const LoopAxis& b) { return a.size < b.size; };
    run_axis_ = static_cast<int>(std::max_element(plan_.axes, plan_.axes + plan_.rank, shorter) - plan_.axes);
  }
  LoopAxis& run = plan_.axes[run_axis_];
  const int64_t table_column = run.strides[GetitemProblem::table_operand];
  const int64_t picked_column = run.strides[GetitemProblem::picked_operand];

  // A run crosses a tensor whose positions lie closer together than its columns, as in x[:, indices].
  const bool crosses_table = table_column > positions.unit();
  const bool crosses_picked = std::abs(picked_column) > max(std::abs(problem.places.axes[0].strides[0]), 1);
  int64_t most = GetitemKernels::max_width;
  if (few_positions) {
    if (table_column > 1 || std::abs(picked_column) > 1) most = strided_width;
  } else if (crosses_picked && !crosses_table && suits_tiles(problem, positions, run)) {
    tiled_ = true;
    most = tile_width;
  } else if (crosses_table || crosses_picked) {
    const bool one_set = (crosses_table ? table_column : picked_column) * element_size_ % l1_way_bytes == 0;
    most = crosses_table && crosses_picked ? 1 : one_set ? l1_ways : crossing_width;
  }

  run_length_ = run.size;
  const int64_t runs = loop_count(plan_) / run_length_;
  width_ = run_length_;
  if (run_length_ > most || least_count > runs) {
    const int64_t shares = min(divide_up(least_count, runs), run_length_ * element_size_ / least_shared_bytes);
    const int64_t cuts = max(divide_up(run_length_, most), shares);
    width_ = std::min({round_up(divide_up(run_length_, cuts), crossing_width), most, run_length_});
  }
  run = in_steps_of(run, width_);
  count_ = runs * run.size;

  const int64_t bytes = width_ * element_size_;

  const int64_t table_bytes = min(positions.key_count(), distant_table_bytes) * bytes;
  // Wide rows are most of the traffic, so the picked ones must fit too.
  const int64_t picked_bytes = narrow() ? 0 : min(problem.used, distant_table_bytes) * bytes;
  const bool cached = table_bytes + picked_bytes < cached_table_bytes && (narrow() || count_ == 1);
  worth_owners_ = !narrow() || table_bytes >= distant_table_bytes;
  nanoseconds_ = problem.used * count_ * (1 + bytes / 16);
  first_ = {.table = advance(problem.table, positions.origin() * element_size_),
            .unit = positions.unit(),
            .table_column = table_column,
            .picked = problem.picked,
            .picked_column = picked_column,
            .lookahead = cached ? 0 : divide_up(lookahead_bytes, max(bytes, 2 * cache_line))};
}

void Strips::through_tiles(Kernel kernel, const RowPairs& pairs, bool gathers) const {
  const int64_t pitch = round_up(pairs.width, crossing_width);
  const int64_t height = tile_bytes / element_size_ / pitch / crossing_width * crossing_width;
  detail::Scratch scratch;
  auto* const places = scratch.take<int64_t>(height);
  RowPairs tile = pairs;
  tile.places = places;
  tile.picked = scratch.take<char>(tile_bytes);
  tile.picked_column = 1;
  const PlaneCopier copy(type_, type_);
  for (int64_t begin = 0; begin < pairs.count; begin += tile.count) {
    const int64_t first = pairs.places[begin];
    int64_t rows = 0;
    for (tile.count = 0; begin + tile.count < pairs.count; ++tile.count) {
      const int64_t row = pairs.places[begin + tile.count] - first;
      // A tile that is written back must have no row that the kernel passes over.
      if (row >= height || (gathers && row != rows)) break;
      places[tile.count] = row * pitch;
      rows = row + 1;
    }
    tile.keys = pairs.keys + begin;
    void* const picked = advance(pairs.picked, first * element_size_);
    if (!gathers) copy({rows, pairs.width, picked, 1, pairs.picked_column, tile.picked, pitch, 1, rows, 0});
    kernel(tile);
    if (gathers) copy({pairs.width, rows, tile.picked, 1, pitch, picked, pairs.picked_column, 1, 0, rows});
  }
}

void Batch::keep(const KeyFilter& filter) {
  count_ = kernels().getitem.filter(filter, count_, keys_, places_);
  listed_ = 0;
}

void Batch::drop(int64_t key) {
  // Signs and masks, so that the compiler vectorises it for the baseline.
  for (int64_t i = 0, count = count_; i < count; ++i) keys_[i] |= ((keys_[i] ^ key) - 1) >> 63;
}

}  // namespace tenon::cpu
