#include "cpu/matrix_blocks.hpp"

namespace tenon::cpu {
namespace {

// Small products that go to the kernel together have about this many words in all, and stay in L1.
constexpr int64_t repeated_words = 6 * 1024;

BlockSize size_blocks(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns,
                      int64_t items) {
  BlockSize most = {even_block(rows, plan.block_rows, plan.tile().rows),
                    even_block(columns, plan.block_columns, plan.tile().columns), plan.block_depth, 1};
  if (items > 1 && most.rows == rows && most.columns == columns && most.words >= plan.arithmetic.words(product.depth)) {
    const int64_t words = rows * columns + (rows + columns) * max(most.words, line_words);
    most.repeats = min(items, divide_up(repeated_words, words));
  }
  return most;
}

}  // namespace

BlockWalk::BlockWalk(const MatrixProduct& product, const MatrixPlan& plan, int64_t rows, int64_t columns, int64_t items)
    : product_(product),
      plan_(plan),
      most_(size_blocks(product, plan, rows, columns, items)),
      operands_(product, plan, rows, columns, most_, scratch_),
      zero_points_(ZeroPoints::needed(product, plan.arithmetic)
                       ? std::make_optional<ZeroPoints>(product, plan.arithmetic, plan.kernels, most_.rows,
                                                        most_.columns, most_.words, scratch_)
                       : std::nullopt),
      sums_(product, plan, rows, columns, most_, zero_points_.has_value(), scratch_) {}

void BlockWalk::run_whole(const Repeats& repeats) const {
  const Place whole = {{0, product_.rows}, {0, product_.columns}, {0, product_.depth}};
  const int64_t words = plan_.arithmetic.words(product_.depth);
  const bool is_one_block = product_.rows <= most_.rows && product_.columns <= most_.columns && words <= most_.words;
  is_one_block ? multiply(whole, {.repeats = repeats}) : run(whole.rows, whole.columns, {0, words});
}

void BlockWalk::run(Range rows, Range columns, Range words) const {
  const Range resident = plan_.streams_a ? columns : rows;
  const Range streamed = plan_.streams_a ? rows : columns;
  const int64_t resident_step = plan_.streams_a ? most_.columns : most_.rows;
  const int64_t piece =
      sums_.stages() == 0 ? streamed.size : sums_.stages() * (plan_.streams_a ? most_.rows : most_.columns);
  for (int64_t outer = 0; outer < resident.size; outer += resident_step) {
    for (int64_t inner = 0; inner < streamed.size; inner += piece) {
      run_blocks(resident.part(outer, resident_step), streamed.part(inner, piece), words);
    }
  }
}

/// Streams past each resident block of the depth in turn.
void BlockWalk::run_blocks(Range resident, Range streamed, Range words) const {
  const int64_t step = plan_.streams_a ? most_.rows : most_.columns;
  for (int64_t word = 0; word < words.size; word += most_.words) {
    const auto place_at = [&](int64_t inner, int64_t at) {
      return place_of(resident, streamed.part(inner, step), words, at);
    };
    Turn turn = {.first = word == 0, .last = word + most_.words >= words.size};
    for (int64_t inner = 0; inner < streamed.size; inner += step) {
      const Place place = place_at(inner, word);
      const bool ends = inner + step >= streamed.size;
      Lookahead ahead[2];
      if (plan_.fetches && !(ends && turn.last)) {
        look_ahead(ahead, place, ends ? place_at(0, word + most_.words) : place_at(inner + step, word), ends);
      }
      turn.lookahead = plan_.fetches ? ahead : nullptr;
      multiply(place, turn);
      (plan_.streams_a ? turn.new_b : turn.new_a) = false;
      ++turn.stage;
    }
  }
}

/// Of the block that starts `word` words into `words`.
Place BlockWalk::place_of(Range resident, Range streamed, Range words, int64_t word) const {
  const int64_t group = plan_.arithmetic.group();
  const Range part = words.part(word, most_.words);
  return {plan_.streams_a ? streamed : resident, plan_.streams_a ? resident : streamed,
          Range{0, product_.depth}.part(part.begin * group, part.size * group)};
}

/// Has the block at `place` fetch the streamed operand of `next`, and then whatever else is about to be missed.
void BlockWalk::look_ahead(Lookahead (&ahead)[2], const Place& place, const Place& next, bool new_resident) const {
  auto& [first, second] = ahead;
  const TileShape& tile = plan_.tile();
  const AnyMatrix b = next.b_of(product_);
  if (plan_.streams_a) {
    first = lookahead_for(next.a_of(product_), next.rows.size, next.depth.size);
  } else if (product_.b_panel == 0) {
    first = lookahead_for(b, next.depth.size, next.columns.size);
  } else {
    first = lookahead_for({b.data, product_.b_panel, 1, b.type}, divide_up(next.columns.size, tile.columns),
                          next.depth.size * tile.columns);
  }
  if (sums_.misses_later() && place.depth.begin + place.depth.size == product_.depth) {
    second = lookahead_for(product_.c.from(place.rows.begin, place.columns.begin), place.rows.size, place.columns.size);
  } else if (new_resident && !plan_.streams_a) {
    second = lookahead_for(next.a_of(product_), next.rows.size, next.depth.size);
  }
  const int64_t products = place.rows.size * place.columns.size * plan_.arithmetic.words(place.depth.size);
  const int64_t turns = products / (tile.rows * tile.columns * tile.depth);
  first.pace = second.pace = divide_up(first.pace + second.pace, max(turns, 1));
}

void BlockWalk::multiply(const Place& place, const Turn& turn) const {
  Block block = {.rows = place.rows.size,
                 .columns = place.columns.size,
                 .depth = plan_.arithmetic.words(place.depth.size),
                 .lookahead = turn.lookahead,
                 .repeats = turn.repeats};
  operands_.find_a(block, place, turn.new_a);
  operands_.find_b(block, place, turn.new_b);
  sums_.place(block, place, turn.first, turn.last, turn.stage);
  operands_.kernel(block);
  if (zero_points_) {
    if (turn.new_a) zero_points_->read_a(block, place.rows.begin);
    if (turn.new_b) zero_points_->read_b(block, place.columns.begin, place.depth.size, operands_.kernel);
    zero_points_->correct(block);
  }
  if (turn.last) sums_.finish(block, place);
}

}  // namespace tenon::cpu
