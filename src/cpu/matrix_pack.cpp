#include "cpu/matrix_pack.hpp"

#include <cstring>
#include <utility>

#include "core/memory.hpp"
#include "core/threads.hpp"
#include "cpu/copy.hpp"

namespace tenon::cpu {
namespace {

// What takes two passes goes through L1 in pieces of this many lines and words: whole squares on every target.
constexpr int64_t piece_side = 64;
// Fewer lines than this would leave most of a vector empty, so their terms are gathered instead.
constexpr int64_t least_lines_across = 4;

}  // namespace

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

void Packer::pack(int64_t lines, int64_t depth, const AnyMatrix& from, Matrix<Word> to) const {
  if (from.type == term_ && arithmetic_.groups(from, depth)) {
    return move(lines, arithmetic_.words(depth), words_in_place(from, arithmetic_), to);
  }
  if (to.column == 1 && from.column == 1) {
    return packers(from.type).along(lines, depth, from.data, from.row, to.data, to.row);
  }
  if (to.row == 1 && from.row == 1) {
    return packers(from.type).across(lines, depth, from.data, from.column, to.data, to.column);
  }
  const int64_t piece_depth = piece_side * arithmetic_.group();
  for (int64_t line = 0; line < lines; line += piece_side) {
    for (int64_t k = 0; k < depth; k += piece_depth) {
      pack_piece(min(piece_side, lines - line), min(piece_depth, depth - k), from.from(line, k),
                 to.from(line, arithmetic_.words(k)));
    }
  }
}

void Packer::move(int64_t lines, int64_t words, WordMatrix from, Matrix<Word> to) const {
  if (to.column == 1) return kernels_.move_words(lines, words, from, to.data, to.row);
  kernels_.move_words(words, lines, from.transposed(), to.data, to.column);
}

/// Either makes words where the terms lie and transposes those, or gathers the terms and makes words of them.
void Packer::pack_piece(int64_t lines, int64_t depth, const AnyMatrix& from, Matrix<Word> to) const {
  alignas(cache_line) Word buffer[2 * piece_side * piece_side];  // An f32 may take twice the room of its term.
  if (from.column == 1 || (from.row == 1 && lines >= least_lines_across)) {
    const Matrix<Word> words =
        from.column == 1 ? Matrix<Word>{buffer, piece_side, 1} : Matrix<Word>{buffer, 1, piece_side};
    pack(lines, depth, from, words);
    return move(lines, arithmetic_.words(depth), words_of(words), to);
  }
  const AnyMatrix dense = {buffer, depth, 1, from.type};
  PlaneCopier(from.type, from.type)({lines, depth, from.data, from.row, from.column, buffer, depth, 1});
  pack(lines, depth, dense, to);
}

void Packer::widen_panel(int64_t width, int64_t depth, const AnyMatrix& panel, Word* to) const {
  const int64_t group = panel.column;
  if (group == 1) return pack(width, depth, panel.transposed(), {to, 1, width});
  if (group == arithmetic_.group()) {
    return packers(panel.type).along(arithmetic_.words(depth), width * group, panel.data, panel.row * group, to, width);
  }
  const WordMatrix pairs = {static_cast<const std::byte*>(panel.data), panel.row * word_bytes, word_bytes};
  kernels_.unzip_bf16(divide_up(depth, 2), width, pairs, to, width);
}

void pack_panels(Range depth, Range columns, const AnyMatrix& from, const MatrixProduct& target,
                 const Context& context) {
  const int64_t width = target.b.row;
  const int64_t group = target.b.column;
  const int64_t size = size_of(from.type);
  const int64_t panel_bytes = round_up(depth.size, group) * width * size;
  const int64_t panels = divide_up(columns.size, width);
  const PlaneCopier copier(from.type, from.type);
  parallel_for(threads_for(context, nanoseconds_to_move(2 * panels * panel_bytes)), panels,
               [&](int64_t begin, int64_t end) {
                 for (int64_t first = begin * width; first < end * width; first += width) {
                   void* const panel = target.b_at(depth.begin, columns.begin + first);
                   const int64_t count = min(width, columns.size - first);
                   if (count < width || depth.size % group != 0) std::memset(panel, 0, panel_bytes);
                   for (int64_t term = 0; term < min(group, depth.size); ++term) {
                     copier({divide_up(depth.size - term, group), count, from.at(term, first), from.row * group,
                             from.column, advance(panel, term * size), width * group, group});
                   }
                 }
               });
}

}  // namespace tenon::cpu
