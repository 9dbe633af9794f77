// Walks a product block by block, and decides what is packed and what is fetched ahead. None of that changes a sum.

#include "cpu/matrix_blocks.hpp"

#include <cstdlib>
#include <utility>

#include "core/memory.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// Packing an operand for alignment or locality alone pays once it is read for this many rows or columns of the other.
constexpr int64_t uses_to_align = 48;
constexpr int64_t uses_to_transpose = 128;

/// A row stride of an odd number of cache lines, which spreads the rows over all cache sets.
int64_t spread_stride(int64_t columns) { return (divide_up(columns, line_floats) | 1) * line_floats; }

bool starts_lines(const float* data, int64_t stride) {
  return reinterpret_cast<std::uintptr_t>(data) % cache_line == 0 && stride % line_floats == 0;
}

/// Fetches `matrix`, all in one turn. One with no contiguous axis is left to the hardware.
Lookahead lookahead_for(Matrix<const float> matrix, int64_t rows, int64_t columns) {
  if (matrix.column != 1 || columns == 1) {
    matrix = matrix.transposed();
    std::swap(rows, columns);
  }
  if (matrix.column != 1) return {};
  if (matrix.row == columns) columns *= std::exchange(rows, 1);
  const auto start = reinterpret_cast<std::uintptr_t>(matrix.data);
  const int64_t run_bytes = columns * int64_t{sizeof(float)};
  return {
      .line = start & -cache_line,
      .run_end = start + run_bytes,
      .run_bytes = run_bytes,
      .run_stride = matrix.row * int64_t{sizeof(float)},
      .runs = rows,
      .pace = rows * (divide_up(columns, line_floats) + (starts_lines(matrix.data, matrix.row) ? 0 : 1)),
  };
}

class BlockWalk {
 public:
  BlockWalk(const MatrixProduct& product, const MatrixPlan& plan, const MatrixKernels& kernels)
      : product_(product),
        kernels_(kernels),
        dots_(plan.form == MatrixPlan::dots),
        streams_a_(plan.streams_a),
        fetches_(plan.fetches),
        interleaves_(plan.interleaves),
        tile_(dots_ ? kernels.dot : kernels.tile),
        rows_(even_block(product.rows, plan.block_rows, tile_.rows)),
        columns_(even_block(product.columns, plan.block_columns, tile_.columns)),
        depth_(min(product.depth, plan.block_depth)) {
    const auto& [rows, columns, depth, a, b, c, bias, accumulate, b_panel] = product;
    const bool a_scattered = std::abs(a.column) > line_floats && columns > uses_to_transpose;
    if (dots_ ? a.column != 1 : a_scattered) packed_a_ = scratch_.take<float>(rows_ * spread_stride(depth_));
    if (dots_) {
      packs_b_ = b.row != 1 || (rows > uses_to_align && !starts_lines(b.data, columns == 1 ? 0 : b.column));
      if (packs_b_) packed_b_ = scratch_.take<float>(columns_ * spread_stride(depth_));
      return;
    }
    if (b_panel == 0) {
      const bool one_dense_panel = b.row == columns && columns <= tile_.columns && columns % line_floats == 0;
      packs_b_ = b.column != 1 || (rows > tile_.rows && !one_dense_panel);
      packed_b_ = scratch_.take<float>((columns_ + tile_.columns) * depth_);
    }
    if (c.column != 1) staged_c_ = scratch_.take<float>(rows_ * spread_stride(columns_));
  }

  void run() {
    const int64_t resident_size = streams_a_ ? product_.columns : product_.rows;
    const int64_t resident_step = streams_a_ ? columns_ : rows_;
    const int64_t streamed_size = streams_a_ ? product_.rows : product_.columns;
    const int64_t streamed_step = streams_a_ ? rows_ : columns_;

    for (int64_t outer = 0; outer < resident_size; outer += resident_step) {
      const Range resident{outer, min(resident_step, resident_size - outer)};
      const auto part_at = [&](int64_t k, int64_t inner) {
        const Range streamed{inner, min(streamed_step, streamed_size - inner)};
        const Range rows = streams_a_ ? streamed : resident;
        const Range columns = streams_a_ ? resident : streamed;
        if (!interleaves_) return part_of(product_, rows, columns, {k, min(depth_, product_.depth - k)}, kernels_);
        const int64_t blocks = divide_up(product_.depth, depth_);
        const int64_t first = k / depth_;
        MatrixProduct part =
            part_of(product_, rows, columns, {first, divide_up(product_.depth - first, blocks)}, kernels_);
        part.a.column *= blocks;
        part.b.row *= blocks;
        return part;
      };
      for (int64_t k = 0; k < product_.depth; k += depth_) {
        for (int64_t inner = 0; inner < streamed_size; inner += streamed_step) {
          Block block{part_at(k, inner)};
          if (fetches_ && inner + streamed_step < streamed_size) {
            look_ahead(block, part_at(k, inner + streamed_step), false);
          } else if (fetches_ && k + depth_ < product_.depth) {
            look_ahead(block, part_at(k + depth_, 0), true);
          }
          multiply(block, streams_a_ || inner == 0, !streams_a_ || inner == 0);
        }
      }
    }
  }

 private:
  bool c_is_cached() const { return product_.rows * product_.columns < cached_floats; }

  /// Has `block` fetch the streamed operand of `next`, and then whatever else is about to be missed.
  void look_ahead(Block& block, const MatrixProduct& next, bool new_resident) const {
    auto& [first, second] = block.lookahead;
    if (streams_a_) {
      first = lookahead_for(next.a, next.rows, next.depth);
    } else if (next.b_panel == 0) {
      first = lookahead_for(next.b, next.depth, next.columns);
    } else {
      first = lookahead_for({next.b.data, next.b_panel, 1}, divide_up(next.columns, tile_.columns),
                            next.depth * tile_.columns);
    }
    if (staged_c_ != nullptr && !c_is_cached()) {
      second = lookahead_for(block.c, block.rows, block.columns);
    } else if (new_resident && !streams_a_) {
      second = lookahead_for(next.a, next.rows, next.depth);
    }
    const int64_t turns = block.rows * block.columns * block.depth / (tile_.rows * tile_.columns * tile_.depth);
    first.pace = second.pace = divide_up(first.pace + second.pace, max(turns, 1));
  }

  /// An operand that is not new is as the last block had it, and is already packed.
  void multiply(Block& block, bool new_a, bool new_b) const {
    const int64_t depth_stride = spread_stride(block.depth);
    if (packed_a_ != nullptr) {
      if (new_a) kernels_.pack(block.rows, block.depth, block.a, packed_a_, depth_stride);
      block.a = {packed_a_, depth_stride, 1};
    }
    if (dots_) {
      if (packs_b_ && new_b) kernels_.pack(block.columns, block.depth, block.b.transposed(), packed_b_, depth_stride);
      if (packs_b_) block.b = {packed_b_, 1, depth_stride};
      return kernels_.multiply_dots(block);
    }

    block.packed_b = packed_b_;
    if (packs_b_) block.panels = new_b ? Panels::to_pack : Panels::packed;
    if (staged_c_ == nullptr) {
      block.fetches_c = !c_is_cached();
      return kernels_.multiply_tiles(block);
    }
    const Matrix<float> c = std::exchange(block.c, {staged_c_, spread_stride(block.columns), 1});
    const bool accumulate = std::exchange(block.accumulate, false);
    kernels_.multiply_tiles(block);
    kernels_.unpack(block.rows, block.columns, staged_c_, block.c.row, c, accumulate);
  }

  const MatrixProduct& product_;
  const MatrixKernels& kernels_;
  const bool dots_;
  const bool streams_a_;
  const bool fetches_;
  const bool interleaves_;
  const TileShape tile_;
  const int64_t rows_;  // Of a block, like the next two.
  const int64_t columns_;
  const int64_t depth_;
  detail::Scratch scratch_;
  float* packed_a_ = nullptr;  // Null where `a` is read in place.
  float* packed_b_ = nullptr;
  float* staged_c_ = nullptr;  // Null where `c` is written in place.
  bool packs_b_ = false;
};

}  // namespace

void multiply_blocks(const MatrixProduct& product, const MatrixPlan& plan, const MatrixKernels& kernels) {
  BlockWalk(product, plan, kernels).run();
}

}  // namespace tenon::cpu
