#include "cpu/rnn/factor.hpp"

#include <algorithm>

#include "cpu/kernels.hpp"
#include "cpu/matmul.hpp"
#include "cpu/matrix_pack.hpp"
#include "cpu/rnn/sequence.hpp"
#include "cpu/rnn/workspace.hpp"

namespace tenon::cpu {
namespace {

// The panels that a kernel takes at once, and the next ones beside them, fill half of the smallest L2.
constexpr int64_t part_columns = 64;
constexpr int64_t part_words = 512;
// With this many rows a part's sums still fit L2, and fetching the weights is a small share of the time.
constexpr int64_t part_rows = 192;
// Weights of more bytes than this are in no core's own cache.
constexpr int64_t cached_bytes = 256 << 10;
// Up to this many rows, widening the weights in each strip costs less than a pass of its own.
constexpr int64_t rows_to_widen = 24;
constexpr std::size_t most_terms = 4;

WordFormat format_of(Type type, int64_t group) {
  if (is_byte(type)) return group == 4 ? WordFormat::byte_quad : WordFormat::i16_pair;
  return group == 2 ? WordFormat::bf16_pair : WordFormat::f32;
}

}  // namespace

Factor::Factor(const ConstView& weights, bool forward, Storage storage, const Context& context,
               detail::Scratch& scratch)
    : kernels_(kernels().matrix),
      context_(context),
      gates_(weights.rank() == 3 ? weights.shape()[0] : 1),
      depth_(weights.shape()[weights.rank() - (forward ? 1 : 2)]),
      columns_(weights.shape()[weights.rank() - (forward ? 2 : 1)]),
      b_(forward ? last_matrix(weights).transposed() : last_matrix(weights)),
      gate_stride_(weights.strides()[0]) {
  if (storage == plain) return;
  const auto [width, group] = packing_for(b_.type, 1, kernels_.tile.columns);
  const AnyMatrix from = b_;
  const int64_t from_gate = gate_stride_;
  arithmetic_ = arithmetic_for(format_of(b_.type, group), b_.type, false, kernels_);
  panel_stride_ = max(round_up(depth_, group), 1) * width;
  gate_stride_ = divide_up(columns_, width) * panel_stride_;
  b_ = {b_.data, width, group, b_.type};
  if (storage == packed && packing_for(b_.type, depth_, columns_).block != 0) return;

  b_.data = scratch.take<std::byte>(gates_ * gate_stride_ * size_of(b_.type));
  for (int gate = 0; gate < gates_ && weights.count() > 0; ++gate) {
    AnyMatrix source = from;
    source.data = advance(from.data, gate * from_gate * size_of(from.type));
    pack_panels({0, depth_}, {0, columns_}, source, {.b = matrix({gate}), .b_panel = panel_stride_}, context);
  }
}

void Factor::quantize(const Precision& data, const std::optional<ConstView>& scale, detail::Scratch& scratch) {
  // The products of stored zeros and of stored ones tell what the shift adds to each sum, and what packing does.
  const Rows probes = take_zeros(scratch, 2, depth_);
  std::fill_n(probes.at(1), depth_, 1.0F);
  const Rows sums = take_rows(scratch, 2, columns_);
  offsets_ = take_zeros(scratch, gates_, columns_);
  scales_ = take_zeros(scratch, gates_, columns_);
  data_ = {data.type};
  float one = 1;
  const AnyMatrix weights_scale = !scale                ? AnyMatrix{&one}
                                  : scale->count() == 1 ? AnyMatrix{const_cast<void*>(scale->data())}
                                                        : last_matrix(*scale);
  for (int gate = 0; gate < gates_; ++gate) {
    std::fill_n(scales_.at(gate), columns_, 1.0F);
    const Term probe = {probes, gate, sums, false};
    multiply({{0, 2}, {0, columns_}}, {&probe, 1}, false, [](Piece /*part*/) {});
    for (int64_t j = 0; j < columns_; ++j) {
      *offsets_.at(gate, j) = -(*sums.at(0, j) + data.shift * (*sums.at(1, j) - *sums.at(0, j)));
      *scales_.at(gate, j) = 1 / (data.scale * *weights_scale.as<float>().at(gate, j));
    }
  }
  data_ = data;
}

int64_t Factor::column_unit() { return max(kernels().matrix.tile.columns, rnn_column_unit); }

AnyMatrix Factor::matrix(const Panels& panels) const {
  const int64_t columns =
      panel_stride_ == 0 ? panels.columns.begin * b_.column : panels.columns.begin / b_.row * panel_stride_;
  const int64_t first = panels.gate * gate_stride_ + columns + panels.depth.begin * b_.row;
  return {b_.data != nullptr ? advance(b_.data, first * size_of(b_.type)) : nullptr, b_.row, b_.column, b_.type};
}

WordMatrix Factor::words_for(Rows a, int64_t rows, detail::Scratch& scratch) const {
  AnyMatrix terms = any_matrix(a);
  if (arithmetic_.format == WordFormat::f32) return words_in_place(terms, arithmetic_);
  if (arithmetic_.integer()) {
    const Rows encoded = take_rows(scratch, rows, depth_);
    kernels().rnn.encode(rows, depth_, a, encoded, data_);
    terms = {scratch.take<std::byte>(rows * depth_), depth_, 1, data_.type};
    copy_piece({{0, rows}, {0, depth_}}, any_matrix(encoded), terms);
  }
  const auto words = any_matrix(take_rows(scratch, rows, arithmetic_.words(depth_))).as<Word>();
  if (depth_ > 0) Packer(arithmetic_, arithmetic_.a_type, kernels_).pack(rows, depth_, terms, words);
  return words_of(words);
}

void Factor::multiply_plain(Piece piece, const Term& term) const {
  const auto view = [](const AnyMatrix& matrix, int64_t rows, int64_t columns) {
    return View(matrix.data, Layout(matrix.type, {rows, columns}, {matrix.row, matrix.column}));
  };
  const auto [rows, columns] = piece;
  matmul({view(any_matrix(term.a.from(rows.begin)), rows.size, depth_),
          view(matrix({term.gate, {}, columns}), depth_, columns.size),
          view(any_matrix(term.c.from(rows.begin, columns.begin)), rows.size, columns.size),
          {.beta = term.accumulate ? 1.0F : 0.0F}},
         context_);
}

void Factor::multiply_panels(Block& block, const Panels& panels) const {
  const int64_t width = b_.row;
  const int64_t whole = block.columns & -width;
  const AnyMatrix b = matrix(panels);
  block.b = words_in_place(b.transposed(), arithmetic_).transposed();
  block.b_panel = panel_stride_ * size_of(b.type);
  block.b_edge = block.b;
  if (whole < block.columns) block.b_edge.data += whole / width * block.b_panel;
  if (b.type == arithmetic_.b_type) return arithmetic_.kernels->multiply_tiles(block);

  // Narrow weights. The kernels that widen them take an edge that is wide already.
  const bool widens = block.rows <= rows_to_widen;
  detail::Scratch scratch;
  Word* const wide = scratch.take<Word>(round_up(block.columns, width) * block.depth);
  const Packer packer(arithmetic_, arithmetic_.b_type, kernels_);
  for (int64_t first = widens ? whole : 0; first < block.columns && block.depth > 0; first += width) {
    packer.widen_panel(width, panels.depth.size, matrix({panels.gate, panels.depth, {panels.columns.begin + first}}),
                       wide + first * block.depth);
  }
  block.b_edge = words_of({wide + whole * block.depth, width, 1});
  if (widens) return arithmetic_.widening->multiply_tiles(block);
  block.b = words_of({wide, width, 1});
  block.b_panel = width * block.depth * word_bytes;
  arithmetic_.kernels->multiply_tiles(block);
}

void Factor::multiply_part(WordMatrix a, Piece part, const Term& term, const Panels* next) const {
  const auto [rows, columns] = part;
  const Rows c = term.c.from(rows.begin, columns.begin);
  std::optional<detail::Scratch> scratch;
  const Rows sums = arithmetic_.integer() ? take_rows(scratch.emplace(), rows.size, columns.size) : c;
  const Range all = {0, depth_};
  const int64_t most = part_words * arithmetic_.group();
  const bool looks_ahead = rows.size > kernels_.tile.rows && gates_ * gate_stride_ * size_of(b_.type) > cached_bytes;

  for (int64_t first = 0; first < max(depth_, 1); first += most) {
    const Panels panels = {term.gate, all.part(first, most), columns};
    Block block = {
        .rows = rows.size,
        .columns = (columns.size + kernels_.lanes - 1) & -kernels_.lanes,
        .depth = arithmetic_.words(panels.depth.size),
        .a = a.from(0, arithmetic_.words(first)),
        .c = any_matrix(sums).as<Word>(),
        .accumulate = first > 0 || (term.accumulate && !arithmetic_.integer()),
        .fetches_c = first == 0 && rows.size > wide_tile_rows,
    };
    Lookahead lookahead[2];
    if (const bool goes_on = first + most < depth_; looks_ahead && (goes_on || next != nullptr)) {
      const Panels coming = goes_on ? Panels{term.gate, all.part(first + most, most), columns}
                                    : Panels{next->gate, all.part(0, most), next->columns};
      lookahead[0] = lookahead_for({matrix(coming).data, panel_stride_, 1, b_.type},
                                   divide_up(coming.columns.size, b_.row), coming.depth.size * b_.row);
      const int64_t turns = divide_up(rows.size, kernels_.tile.rows) * divide_up(columns.size, b_.row) *
                            (block.depth / kernels_.tile.depth);
      lookahead[0].pace = divide_up(lookahead[0].pace, max(turns, 1));
      block.lookahead = lookahead;
    }
    multiply_panels(block, panels);
  }
  if (!arithmetic_.integer()) return;
  kernels().rnn.dequantize(rows.size, columns.size, sums, offsets_.at(term.gate, columns.begin),
                           scales_.at(term.gate, columns.begin), c, term.accumulate);
}

void Factor::multiply(Piece piece, std::span<const Term> terms, bool backwards, FunctionRef<void(Piece)> finish) const {
  if (piece.rows.size <= 0 || piece.columns.size <= 0) return;
  if (panel_stride_ == 0) {
    for (const Term& term : terms) multiply_plain(piece, term);
    return finish(piece);
  }
  const int64_t least = max(part_columns, piece.rows.size <= wide_tile_rows ? wide_tile_panels * b_.row : b_.row);
  const int64_t width = 2 * depth_ <= part_words ? 2 * least : least;
  // Only terms that do not add up may change their order.
  const bool reverses = backwards && terms.front().c.data != terms.back().c.data;
  const auto index_of = [&](std::size_t turn) { return reverses ? terms.size() - 1 - turn : turn; };
  const int64_t parts = divide_up(piece.columns.size, width);
  const auto columns_of = [&](int64_t i) { return piece.columns.part((backwards ? parts - 1 - i : i) * width, width); };
  const int64_t height = divide_up(piece.rows.size, divide_up(piece.rows.size, part_rows));

  for (int64_t first = 0; first < piece.rows.size; first += height) {
    const Range rows = piece.rows.part(first, height);
    detail::Scratch scratch;
    WordMatrix a[most_terms];
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const bool is_new = t == 0 || terms[t].a.data != terms[t - 1].a.data;
      a[t] = is_new ? words_for(terms[t].a.from(rows.begin), rows.size, scratch) : a[t - 1];
    }
    for (int64_t i = 0; i < parts; ++i) {
      const Piece part = {rows, columns_of(i)};
      for (std::size_t t = 0; t < terms.size(); ++t) {
        const bool last = t + 1 == terms.size();
        const Panels next = {terms[index_of(last ? 0 : t + 1)].gate, {}, last ? columns_of(i + 1) : part.columns};
        multiply_part(a[index_of(t)], part, terms[index_of(t)], last && i + 1 == parts ? nullptr : &next);
      }
      finish(part);
    }
  }
}

}  // namespace tenon::cpu
