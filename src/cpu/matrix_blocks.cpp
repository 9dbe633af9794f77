#include "cpu/matrix_blocks.hpp"

#include <cstdlib>
#include <utility>

#include "core/memory.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

constexpr int64_t line_floats = cache_line / sizeof(float);
// An operand of fewer floats than this is taken to be in L2 already.
constexpr int64_t cached_floats = 64 * 1024;

/// A row stride of an odd number of cache lines, which spreads the rows over all cache sets.
int64_t spread_stride(int64_t columns) { return (divide_up(columns, line_floats) | 1) * line_floats; }

/// Fetches a block over the course of `turns`.
Lookahead look_ahead(Matrix<const float> block, int64_t rows, int64_t columns, int64_t turns) {
  if (block.column != 1 || columns == 1) {
    block = block.transposed();
    std::swap(rows, columns);
  }
  if (block.column != 1 || turns == 0) return {};
  if (block.row == columns) columns *= std::exchange(rows, 1);
  const auto start = reinterpret_cast<std::uintptr_t>(block.data);
  const int64_t run_bytes = columns * int64_t{sizeof(float)};
  const bool aligned = start % cache_line == 0 && (rows == 1 || block.row % line_floats == 0);
  return {
      .line = start & -cache_line,
      .run_end = start + run_bytes,
      .run_bytes = run_bytes,
      .run_stride = block.row * int64_t{sizeof(float)},
      .runs = rows,
      .pace = divide_up(rows * (divide_up(columns, line_floats) + (aligned ? 0 : 1)), turns),
  };
}

class BlockWalk {
 public:
  BlockWalk(const MatrixProduct& product, const MatrixPlan& plan, const MatrixKernels& kernels)
      : product_(product),
        plan_(plan),
        kernels_(kernels),
        tile_(plan.form == MatrixPlan::dots ? kernels.dot : kernels.tile),
        rows_(even_block(product.rows, plan.block_rows, tile_.rows)),
        columns_(even_block(product.columns, plan.block_columns, tile_.columns)),
        depth_(min(product.depth, plan.block_depth)) {
    const auto& [rows, columns, depth, a, b, c, bias, accumulate, b_panel] = product;
    if (plan.form == MatrixPlan::dots) {
      if (a.column != 1) packed_a_ = scratch_.take<float>(rows_ * spread_stride(depth_));
      const bool splits_lines =
          (b.column % line_floats != 0 || reinterpret_cast<std::uintptr_t>(b.data) % cache_line != 0);
      if (b.row != 1 || (splits_lines && rows > 8 * tile_.rows))
        packed_b_ = scratch_.take<float>(columns_ * spread_stride(depth_));
      return;
    }
    if (a.column != 1 && std::abs(a.column) > line_floats && columns > 128)
      packed_a_ = scratch_.take<float>(rows_ * spread_stride(depth_));
    if (b_panel == 0) packed_b_ = scratch_.take<float>(round_up(columns_, tile_.columns) * depth_);
    if (c.column != 1) staged_c_ = scratch_.take<float>(rows_ * spread_stride(columns_));
  }

  void run() {
    const bool streams_a = plan_.streams_a;
    const int64_t resident_size = streams_a ? product_.columns : product_.rows;
    const int64_t resident_step = streams_a ? columns_ : rows_;
    const int64_t streamed_size = streams_a ? product_.rows : product_.columns;
    const int64_t streamed_step = streams_a ? rows_ : columns_;
    const bool fetches = streamed_size * product_.depth >= cached_floats;

    for (int64_t outer = 0; outer < resident_size; outer += resident_step) {
      const Range resident{outer, min(resident_step, resident_size - outer)};
      const auto block_at = [&](int64_t k, int64_t inner) {
        const Range streamed{inner, min(streamed_step, streamed_size - inner)};
        const Range depth{k, min(depth_, product_.depth - k)};
        return streams_a ? part_of(product_, streamed, resident, depth, kernels_)
                         : part_of(product_, resident, streamed, depth, kernels_);
      };
      for (int64_t k = 0; k < product_.depth; k += depth_) {
        for (int64_t inner = 0; inner < streamed_size; inner += streamed_step) {
          const MatrixProduct block = block_at(k, inner);
          lookahead_ = {};
          if (fetches && inner + streamed_step < streamed_size) {
            fetch_during(block, block_at(k, inner + streamed_step));
          } else if (fetches && k + depth_ < product_.depth) {
            fetch_during(block, block_at(k + depth_, 0));
          }
          multiply_block(block, streams_a || inner == 0, !streams_a || inner == 0);
        }
      }
    }
  }

 private:
  static int64_t even_block(int64_t size, int64_t most, int64_t unit) {
    return size <= most ? size : round_up(divide_up(size, divide_up(size, most)), unit);
  }

  void fetch_during(const MatrixProduct& block, const MatrixProduct& next) {
    const int64_t turns =
        divide_up(block.rows, tile_.rows) * divide_up(block.columns, tile_.columns) * (block.depth / tile_.depth);
    if (plan_.streams_a) {
      lookahead_ = look_ahead(next.a, next.rows, next.depth, turns);
    } else if (next.b_panel != 0) {
      const int64_t panels = divide_up(next.columns, tile_.columns);
      lookahead_ = look_ahead({next.b.data, next.b_panel, 1}, panels, next.depth * tile_.columns, turns);
    } else {
      lookahead_ = look_ahead(next.b, next.depth, next.columns, turns);
    }
  }

  /// An operand that is not new is as the last block had it, and is already packed.
  void multiply_block(const MatrixProduct& block, bool new_a, bool new_b) {
    Strip work{block, &lookahead_, nullptr};
    if (packed_a_ != nullptr) {
      work.a = {packed_a_, spread_stride(block.depth), 1};
      if (new_a) kernels_.pack(block.rows, block.depth, block.a, packed_a_, work.a.row);
    }
    if (plan_.form == MatrixPlan::dots) return multiply_dots(work, new_b);
    if (staged_c_ == nullptr) return multiply_tiles(work, new_b);
    work.c = {staged_c_, spread_stride(block.columns), 1};
    work.accumulate = false;
    multiply_tiles(work, new_b);
    kernels_.unpack(block.rows, block.columns, staged_c_, spread_stride(block.columns), block.c, block.accumulate);
  }

  void multiply_dots(Strip& work, bool new_b) {
    if (packed_b_ != nullptr) {
      const int64_t stride = spread_stride(work.depth);
      if (new_b) kernels_.pack(work.columns, work.depth, work.b.transposed(), packed_b_, stride);
      work.b = {packed_b_, 1, stride};
    }
    Strip edge = split_edge(work);
    for (int64_t left = work.rows; left > 0; left -= tile_.rows) {
      for (Strip* strip : {&work, &edge}) {
        if (strip->columns == 0) continue;
        strip->rows = min(left, tile_.rows);
        kernels_.find_dot(strip->columns)(*strip);
        step_down(*strip);
      }
    }
  }

  void multiply_tiles(Strip& work, bool new_b) {
    const int64_t width = tile_.columns;
    Strip edge = split_edge(work);
    bool packs_first = false;
    if (packed_b_ != nullptr) {
      const bool in_place = work.b.column == 1 &&
                            (product_.rows <= tile_.rows || (product_.columns == work.b.row && work.b.row <= width));
      if (edge.columns > 0 && !(in_place && edge.columns % kernels_.lanes == 0)) {
        float* const panel = packed_b_ + work.columns * work.depth;
        const int64_t stride = round_up(edge.columns, kernels_.lanes);
        if (new_b) kernels_.pack(edge.depth, edge.columns, edge.b, panel, stride);
        edge.b = {panel, stride, 1};
      }
      work.b_panel = width;
      if (!in_place) {
        packs_first = new_b && work.b.column == 1 && 2 * work.rows > tile_.rows &&
                      (!plan_.streams_a || product_.columns * product_.depth < cached_floats);
        for (int64_t j = 0; new_b && !packs_first && j < work.columns; j += width) {
          kernels_.pack(work.depth, width, work.b.from(0, j), packed_b_ + j * work.depth, width);
        }
        if (!packs_first) use_packed_b(work);
      }
    }
    work.packed_b = packed_b_;

    // Strips of nearly equal height, since a very short one would wait for its loads.
    const int64_t strips = divide_up(work.rows, tile_.rows);
    const int64_t height = work.rows / strips;
    const int64_t taller = work.rows % strips;
    for (int64_t i = 0; i < strips; ++i) {
      for (Strip* strip : {&work, &edge}) {
        if (strip->columns == 0) continue;
        strip->rows = height + (i < taller ? 1 : 0);
        TileAccess access = strip->a.column == 1 && strip->b.row == width ? TileAccess::dense : TileAccess::strided;
        if (packs_first && strip == &work) access = TileAccess::packing;
        kernels_.find_tile(strip->rows, strip->columns, access)(*strip);
        step_down(*strip);
      }
      if (std::exchange(packs_first, false)) use_packed_b(work);
    }
  }

  void use_packed_b(Strip& strip) const {
    strip.b = {packed_b_, tile_.columns, 1};
    strip.b_panel = tile_.columns * strip.depth;
  }

  /// Cuts off and returns the columns past the last whole tile.
  Strip split_edge(Strip& strip) const {
    const int64_t edge = strip.columns % tile_.columns;
    strip.columns -= edge;
    if (edge == 0) return {};
    return {part_of(strip, {0, strip.rows}, {strip.columns, edge}, {0, strip.depth}, kernels_), strip.lookahead,
            nullptr};
  }

  static void step_down(Strip& strip) {
    strip.a = strip.a.from(strip.rows, 0);
    strip.c = strip.c.from(strip.rows, 0);
    strip.bias = strip.bias.from(strip.rows, 0);
  }

  const MatrixProduct& product_;
  const MatrixPlan& plan_;
  const MatrixKernels& kernels_;
  const TileShape tile_;
  const int64_t rows_;  // Of a block, like the next two.
  const int64_t columns_;
  const int64_t depth_;
  detail::Scratch scratch_;
  float* packed_a_ = nullptr;  // Each is null where the operand is used in place.
  float* packed_b_ = nullptr;
  float* staged_c_ = nullptr;
  Lookahead lookahead_;
};

}  // namespace

void multiply_blocks(const MatrixProduct& product, const MatrixPlan& plan, const MatrixKernels& kernels) {
  BlockWalk(product, plan, kernels).run();
}

}  // namespace tenon::cpu
