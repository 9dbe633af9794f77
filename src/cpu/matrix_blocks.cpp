#include "cpu/matrix_blocks.hpp"

#include <bit>
#include <cstdlib>
#include <utility>

#include "core/memory.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {
namespace {

constexpr int64_t line_words = cache_line / word_bytes;
// Packing an operand for alignment or locality alone pays once it is read for this many rows or columns of the other.
constexpr int64_t uses_to_align = 48;
constexpr int64_t uses_to_transpose = 128;
// Up to this many rows, widening a packed `b` in each strip costs less than a pass of its own.
constexpr int64_t uses_to_widen = 24;
// The most sums that wait in scratch for the rest of their depth.
constexpr int64_t most_staged_words = 512 * 1024;

/// A row stride of an odd number of cache lines, which spreads the rows over all cache sets.
int64_t spread_stride(int64_t words) { return (divide_up(words, line_words) | 1) * line_words; }

bool starts_lines(const AnyMatrix& matrix) {
  return (reinterpret_cast<std::uintptr_t>(matrix.data) | matrix.row * size_of(matrix.type)) % cache_line == 0;
}

/// Fetches `matrix`, all in one turn. One with no contiguous axis is left to the hardware.
Lookahead lookahead_for(AnyMatrix matrix, int64_t rows, int64_t columns) {
  if (matrix.column != 1 || columns == 1) {
    matrix = matrix.transposed();
    std::swap(rows, columns);
  }
  if (matrix.column != 1) return {};
  if (matrix.row == columns) columns *= std::exchange(rows, 1);
  const auto start = reinterpret_cast<std::uintptr_t>(matrix.data);
  const int64_t run_bytes = columns * size_of(matrix.type);
  return {
      .line = start & -cache_line,
      .run_end = start + run_bytes,
      .run_bytes = run_bytes,
      .run_stride = matrix.row * size_of(matrix.type),
      .runs = rows,
      .pace = rows * (divide_up(run_bytes, cache_line) + (starts_lines(matrix) ? 0 : 1)),
  };
}

/// Whether `step` adds a vector that a kernel can start its sums from.
bool is_bias(const MatrixStep& step) {
  const AnyMatrix& bias = step.operand;
  return step.kind == MatrixStep::binary && step.formula == Binary::add && bias.type == Type::f32 &&
         (bias.column == 0 || (bias.column == 1 && bias.row == 0));
}

bool is_plain_sum(const MatrixStep& step) {
  return step.kind == MatrixStep::accumulate && step.alpha == 1 && step.beta == 0 && step.operand.type == Type::f32;
}

}  // namespace

void finish_sums(const MatrixProduct& product, std::span<const MatrixStep> steps, Range rows, Range columns,
                 Matrix<Word> sums) {
  const bool integer = is_byte(product.a.type);
  if (has_depth_zero(product)) subtract_depth_zero(product, rows.size, columns, sums);
  for (const AnyMatrix& addend : product.addends) {
    if (addend.data == nullptr) continue;
    kernels().matrix.add_integers(rows.size, columns.size, addend.from(rows.begin, columns.begin).as<const Word>(),
                                  sums);
  }
  apply_epilogue(steps, rows, columns, {sums.data, sums.row, 1, integer ? Type::i32 : Type::f32}, product.c);
}

BlockWalk::BlockWalk(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns)
    : product_(product),
      plan_(plan),
      rows_(even_block(rows, plan.block_rows, plan.tile().rows)),
      columns_(even_block(columns, plan.block_columns, plan.tile().columns)),
      words_(plan.block_depth),
      steps_(product.steps) {
  prepare_operands(rows);
  if (packed_a_ == nullptr && plan.form == MatrixPlan::tiles && std::abs(product.a.column) > line_words &&
      columns > uses_to_transpose) {
    packed_a_ = scratch_.take<Word>(rows_ * spread_stride(words_));
  }
  if (ZeroPoints::needed(product, plan.arithmetic)) {
    zero_points_.emplace(product, plan.arithmetic, plan.kernels, rows_, columns_, words_, scratch_);
  }
  prepare_sums(rows, columns);
}

void BlockWalk::prepare_operands(int64_t rows) {
  const MatrixProduct& p = product_;
  const Arithmetic& arithmetic = plan_.arithmetic;
  const TileShape& tile = plan_.tile();
  const bool a_is_words = p.a.type == arithmetic.a_type && arithmetic.groups(p.a, p.depth);
  const bool b_is_wide = p.b.type == arithmetic.b_type;
  const bool may_widen = arithmetic.widening != nullptr;
  bool packs_a = !a_is_words;

  if (plan_.form == MatrixPlan::dots) {
    packs_a |= p.a.column != 1 || (p.columns > uses_to_align && !starts_lines(rows == 1 ? AnyMatrix{p.a.data} : p.a));
    packs_b_ = p.b.row != 1 || !arithmetic.groups(p.b.transposed(), p.depth) || !(b_is_wide || may_widen);
    if (packs_b_) packed_b_ = scratch_.take<Word>(columns_ * spread_stride(words_));
  } else {
    if (p.b_panel != 0) {
      packs_b_ = p.b.column != arithmetic.group() || !(b_is_wide || (may_widen && rows <= uses_to_widen));
    } else {
      const bool one_panel = p.b.row == p.columns && p.columns <= tile.columns;
      const bool stays_cached = b_is_wide && (one_panel || p.b.row * p.depth <= 4096);
      packs_b_ =
          arithmetic.group() > 1 || p.b.column != 1 || !(b_is_wide || may_widen) || (rows > tile.rows && !stays_cached);
    }
    // Sums of bf16 pairs are unzipped two at a time, hence the extra row.
    if (packs_b_ || !b_is_wide || !plan_.kernels.reads_ragged_edges) {
      packed_b_ = scratch_.take<Word>((columns_ + tile.columns) * (words_ + 1));
    }
  }
  if (packs_a) packed_a_ = scratch_.take<Word>(rows_ * spread_stride(words_));
  widens_b_ = !packs_b_ && !b_is_wide;
  const WordKernels& forms = widens_b_ ? *arithmetic.widening : *arithmetic.kernels;
  kernel_ = plan_.form == MatrixPlan::dots ? forms.multiply_dots : forms.multiply_tiles;
}

void BlockWalk::prepare_sums(int64_t rows, int64_t columns) {
  const MatrixProduct& p = product_;
  const bool integer = plan_.arithmetic.integer();
  if (!integer && !steps_.empty() && is_bias(steps_.front())) {
    bias_ = &steps_.front().operand;
    steps_ = steps_.subspan(1);
  }
  const bool holds_sums = p.c.type == (integer ? Type::i32 : Type::f32);
  const bool may_accumulate = !integer && !steps_.empty() && is_plain_sum(steps_.front());
  const std::span<const MatrixStep> rest = steps_.subspan(may_accumulate ? 1 : 0);
  const bool is_result = holds_sums && rest.empty() && !has_depth_zero(p) && !p.has_addends();
  // Only the dot form's own stores take any strides.
  const bool reachable = p.c.column == 1 || (plan_.form == MatrixPlan::dots && is_result && !zero_points_);
  const bool in_place = reachable && (holds_sums || (integer && p.c.type == Type::f32)) && !p.reads_c(rest);

  fetches_c_ = rows * columns * size_of(p.c.type) >= cached_bytes;
  finishes_ = !(in_place && is_result);
  if (in_place) {
    accumulates_ = may_accumulate;
    steps_ = rest;
    return;
  }
  const int64_t block_words = rows_ * spread_stride(columns_);
  if (plan_.arithmetic.words(p.depth) > words_) {
    const int64_t blocks = plan_.streams_a ? divide_up(rows, rows_) : divide_up(columns, columns_);
    stages_ = even_block(blocks, max(most_staged_words / block_words, 1), 1);
  }
  staged_ = scratch_.take<Word>(max(stages_, 1) * block_words);
}

void BlockWalk::run(Range rows, Range columns, Range words) {
  if (rows.size <= rows_ && columns.size <= columns_ && words.size <= words_) {
    const int64_t first = words.begin * plan_.arithmetic.group();
    return multiply({rows, columns, {first, min(words.size * plan_.arithmetic.group(), product_.depth - first)}, 1},
                    {});
  }
  const Range resident = plan_.streams_a ? columns : rows;
  const Range streamed = plan_.streams_a ? rows : columns;
  const int64_t resident_step = plan_.streams_a ? columns_ : rows_;
  const int64_t piece = stages_ == 0 ? streamed.size : stages_ * (plan_.streams_a ? rows_ : columns_);
  for (int64_t outer = 0; outer < resident.size; outer += resident_step) {
    for (int64_t inner = 0; inner < streamed.size; inner += piece) {
      run_blocks(resident.part(outer, resident_step), streamed.part(inner, piece), words);
    }
  }
}

/// Streams past each resident block of the depth in turn.
void BlockWalk::run_blocks(Range resident, Range streamed, Range words) {
  const int64_t step = plan_.streams_a ? rows_ : columns_;
  for (int64_t word = 0; word < words.size; word += words_) {
    const auto place_at = [&](int64_t inner, int64_t at) {
      return place_of(resident, streamed.part(inner, step), words, at);
    };
    Turn turn = {.first = word == 0, .last = word + words_ >= words.size};
    for (int64_t inner = 0; inner < streamed.size; inner += step) {
      const Place place = place_at(inner, word);
      const bool ends = inner + step >= streamed.size;
      Lookahead ahead[2];
      if (plan_.fetches && !(ends && turn.last)) {
        look_ahead(ahead, place, ends ? place_at(0, word + words_) : place_at(inner + step, word), ends);
      }
      turn.lookahead = ahead;
      multiply(place, turn);
      (plan_.streams_a ? turn.new_b : turn.new_a) = false;
      turn.stage += stages_ > 0 ? 1 : 0;
    }
  }
}

/// Of the block that starts `word` words into `words`.
BlockWalk::Place BlockWalk::place_of(Range resident, Range streamed, Range words, int64_t word) const {
  Place place = {plan_.streams_a ? streamed : resident, plan_.streams_a ? resident : streamed, {}, 1};
  if (plan_.interleaves) {
    const int64_t block = word / words_;
    place.term_step = divide_up(words.size, words_);
    place.depth = {words.begin + block, divide_up(words.size - block, place.term_step)};
  } else {
    const int64_t group = plan_.arithmetic.group();
    const Range part = words.part(word, words_);
    place.depth = Range{0, product_.depth}.part(part.begin * group, part.size * group);
  }
  return place;
}

AnyMatrix BlockWalk::a_of(const Place& place) const {
  const AnyMatrix& a = product_.a;
  return {a.at(place.rows.begin, place.depth.begin), a.row, a.column * place.term_step, a.type};
}

AnyMatrix BlockWalk::b_of(const Place& place) const {
  const AnyMatrix& b = product_.b;
  return {product_.b_at(place.depth.begin, place.columns.begin), b.row * place.term_step, b.column, b.type};
}

/// Has the block at `place` fetch the streamed operand of `next`, and then whatever else is about to be missed.
void BlockWalk::look_ahead(Lookahead (&ahead)[2], const Place& place, const Place& next, bool new_resident) const {
  auto& [first, second] = ahead;
  const TileShape& tile = plan_.tile();
  const AnyMatrix b = b_of(next);
  if (plan_.streams_a) {
    first = lookahead_for(a_of(next), next.rows.size, next.depth.size);
  } else if (product_.b_panel == 0) {
    first = lookahead_for(b, next.depth.size, next.columns.size);
  } else {
    first = lookahead_for({b.data, product_.b_panel, 1, b.type}, divide_up(next.columns.size, tile.columns),
                          next.depth.size * tile.columns);
  }
  if (staged_ != nullptr && fetches_c_ && place.depth.begin + place.depth.size == product_.depth) {
    second = lookahead_for(product_.c.from(place.rows.begin, place.columns.begin), place.rows.size, place.columns.size);
  } else if (new_resident && !plan_.streams_a) {
    second = lookahead_for(a_of(next), next.rows.size, next.depth.size);
  }
  const int64_t products = place.rows.size * place.columns.size * plan_.arithmetic.words(place.depth.size);
  const int64_t turns = products / (tile.rows * tile.columns * tile.depth);
  first.pace = second.pace = divide_up(first.pace + second.pace, max(turns, 1));
}

void BlockWalk::multiply(const Place& place, const Turn& turn) const {
  const Arithmetic& arithmetic = plan_.arithmetic;
  Block block = {
      .rows = place.rows.size,
      .columns = place.columns.size,
      .depth = arithmetic.words(place.depth.size),
      .a = words_in_place(a_of(place), arithmetic),
      .accumulate = accumulates_ || !turn.first,
      .lookahead = turn.lookahead,
  };
  if (packed_a_ != nullptr) {
    const Matrix<Word> packed = {packed_a_, spread_stride(block.depth), 1};
    if (turn.new_a)
      Packer(arithmetic, arithmetic.a_type, plan_.kernels).pack(block.rows, place.depth.size, a_of(place), packed);
    block.a = words_of(packed);
  }
  if (plan_.form == MatrixPlan::dots) {
    find_columns(block, place, turn.new_b);
  } else {
    find_panels(block, place, turn.new_b);
  }
  if (staged_ == nullptr) {
    block.c = product_.c.as<Word>().from(place.rows.begin, place.columns.begin);
    block.fetches_c = fetches_c_;
  } else {
    block.c = {staged_ + turn.stage * rows_ * spread_stride(columns_), spread_stride(columns_), 1};
  }
  if (bias_ != nullptr && turn.first) block.bias = bias_->as<const Word>().from(place.rows.begin, place.columns.begin);

  kernel_(block);
  if (zero_points_) {
    if (turn.new_a) zero_points_->read_a(block, place.rows.begin);
    if (turn.new_b) zero_points_->read_b(block, place.columns.begin, place.depth.size, kernel_);
    zero_points_->correct(block);
  }
  if (finishes_ && turn.last) finish_sums(product_, steps_, place.rows, place.columns, block.c);
}

/// Points the dot form at `b`.
void BlockWalk::find_columns(Block& block, const Place& place, bool is_new) const {
  const Arithmetic& arithmetic = plan_.arithmetic;
  const AnyMatrix lines = b_of(place).transposed();
  const Matrix<Word> packed = {packed_b_, spread_stride(block.depth), 1};
  if (packs_b_ && is_new)
    Packer(arithmetic, arithmetic.b_type, plan_.kernels).pack(block.columns, place.depth.size, lines, packed);
  block.b = (packs_b_ ? words_of(packed) : words_in_place(lines, arithmetic)).transposed();
}

/// Points the tile form at `b`.
void BlockWalk::find_panels(Block& block, const Place& place, bool is_new) const {
  const Arithmetic& arithmetic = plan_.arithmetic;
  const MatrixKernels& kernels = plan_.kernels;
  const AnyMatrix b = b_of(place);
  const int64_t width = kernels.tile.columns;
  const int64_t whole = block.columns & -width;
  const int64_t edge = block.columns - whole;
  const int64_t column_bytes = size_of(b.type) * (product_.b_panel != 0 ? 0 : b.column);
  block.b = words_in_place(b.transposed(), arithmetic).transposed();
  block.b_panel = product_.b_panel * size_of(b.type) + width * column_bytes;
  block.b_edge = block.b;
  block.b_edge.data += (whole >> std::countr_zero<uint64_t>(width)) * block.b_panel;
  if (packed_b_ == nullptr) return;

  const Packer packer(arithmetic, arithmetic.b_type, kernels);
  const auto pack_panel = [&](int64_t first, int64_t columns) {
    const int64_t padded = (columns + kernels.lanes - 1) & -kernels.lanes;
    Word* const panel = packed_b_ + first * block.depth;
    if (is_new && product_.b_panel != 0) {
      const AnyMatrix from = {product_.b_at(place.depth.begin, place.columns.begin + first), b.row, b.column, b.type};
      packer.widen_panel(padded, place.depth.size, from, panel);
    } else if (is_new) {
      packer.pack(columns, place.depth.size, b.from(0, first).transposed(), {panel, 1, padded});
    }
    return words_of({panel, padded, 1});
  };
  // Contiguous rows of f32 are left for the first strip to pack, which costs less than a pass of their own.
  if (packs_b_ && is_new && b.type == Type::f32 && arithmetic.format == WordFormat::f32 && b.column == 1 &&
      block.rows >= kernels.least_packing_rows) {
    block.packed_b = packed_b_;
  } else if (packs_b_) {
    for (int64_t first = 0; is_new && first < whole; first += width) pack_panel(first, width);
    block.b = words_of({packed_b_, width, 1});
    block.b_panel = width * block.depth * word_bytes;
  }
  if (edge > 0 && (packs_b_ || widens_b_ || (product_.b_panel == 0 && (edge & (kernels.lanes - 1)) != 0))) {
    block.b_edge = pack_panel(whole, edge);
  }
}

}  // namespace tenon::cpu
