// Turns a layer's tensors into matrices. Where its input axes do not merge into one, it works in staged pieces.

#include "cpu/layer_product.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "core/loop_plan.hpp"
#include "cpu/copy.hpp"
#include "cpu/matrix_fusion.hpp"
#include "cpu/matrix_pack.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// Each staged piece. Three of them leave half the scratch arena to the matrix product.
constexpr int64_t piece_bytes = 1024 * 1024;
// A piece is a multiple of this on each side: whole groups and blocks of packed weights.
constexpr int64_t piece_unit = 64;

enum Side { batch, outputs, inputs };
using Ranges = std::array<Range, 3>;

/// Which sides of a layer are the rows, the columns and the depth of its product.
struct Roles {
  Side rows;
  Side columns;
  Side depth;
};
constexpr Roles roles_by_result[] = {{batch, inputs, outputs}, {outputs, inputs, batch}, {batch, outputs, inputs}};

/// Calls `visit(offset, shape, first)` for the few boxes that make up `range` of a walk through `axes`, innermost
/// first. A box has those axes in reverse, and starts `offset` elements into the tensor and `first` steps into the
/// walk.
template <class Visit>
void for_each_box(std::span<const LoopAxis> axes, int operand, Range range, Visit visit) {
  for (const int64_t end = range.begin + range.size; range.begin < end;) {
    Dims shape;
    int64_t offset = 0;
    int64_t inner = 1;
    int64_t count = 1;
    for (const LoopAxis& axis : axes) {
      const int64_t position = range.begin / inner % axis.size;
      shape.push_back(count == inner ? std::clamp<int64_t>((end - range.begin) / inner, 1, axis.size - position) : 1);
      offset += position * axis.strides[operand];
      count *= shape[shape.size() - 1];
      inner *= axis.size;
    }
    std::ranges::reverse(shape);
    visit(offset, shape, range.begin);
    range.begin += count;
  }
}

/// `src` or `weights` as a matrix, whose columns are the inputs in the order of a plan.
class InputMatrix {
 public:
  InputMatrix(const ConstView& view, Side lines, const LoopPlan& plan, int operand)
      : view_(view), lines_(lines), axes_(plan.axes, plan.rank), operand_(operand), offset_(plan.offsets[operand]) {
    for (int axis = 1; axis < plan.rank; ++axis) {
      const LoopAxis& inner = plan.axes[axis - 1];
      staged_ |= plan.axes[axis].size > 1 && plan.axes[axis].strides[operand] != inner.strides[operand] * inner.size;
    }
  }

  /// Per element; 0 if the tensor is used in place.
  int64_t staged_bytes() const { return staged_ ? size_of(view_.type()) : 0; }

  /// Where a piece of up to these sizes is staged.
  void reserve(const Ranges& piece, detail::Scratch& scratch) {
    if (staged_) buffer_ = scratch.take<std::byte>(piece[lines_].size * piece[inputs].size * size_of(view_.type()));
  }

  /// The piece, in place or in its buffer.
  AnyMatrix matrix(const Ranges& piece) const {
    if (staged_) return {buffer_, piece[inputs].size, 1, view_.type()};
    return AnyMatrix{element(0), view_.strides()[0], axes_[0].strides[operand_], view_.type()}.from(
        piece[lines_].begin, piece[inputs].begin);
  }

  /// Fills the buffer, unless it holds this piece already.
  void read(const Ranges& piece, const Context& context) {
    const std::array<int64_t, 2> start = {piece[lines_].begin, piece[inputs].begin};
    if (std::exchange(held_, start) == start) return;
    for_each_part(piece, [&](const View& tensor, const View& buffer) { copy(tensor, buffer, context); });
  }

  void write(const Ranges& piece, const Context& context) const {
    for_each_part(piece, [&](const View& tensor, const View& buffer) { copy(buffer, tensor, context); });
  }

 private:
  void* element(int64_t offset) const {
    return advance(const_cast<void*>(view_.data()), (offset_ + offset) * size_of(view_.type()));
  }

  template <class Visit>
  void for_each_part(const Ranges& piece, Visit visit) const {
    if (!staged_) return;
    const Range lines = piece[lines_];
    for_each_box(axes_, operand_, piece[inputs], [&](int64_t offset, const Dims& box, int64_t first) {
      Dims shape = {lines.size};
      Dims strides = {view_.strides()[0]};
      for (int axis = 0; axis < box.size(); ++axis) {
        shape.push_back(box[axis]);
        strides.push_back(axes_[box.size() - 1 - axis].strides[operand_]);
      }
      Dims dense = Layout(view_.type(), shape).strides();
      dense[0] = piece[inputs].size;
      visit(View(element(offset + lines.begin * strides[0]), Layout(view_.type(), shape, strides)),
            View(matrix(piece).at(0, first - piece[inputs].begin), Layout(view_.type(), shape, dense)));
    });
  }

  const ConstView& view_;
  Side lines_;
  std::span<const LoopAxis> axes_;
  int operand_;
  int64_t offset_;
  bool staged_ = false;
  void* buffer_ = nullptr;
  std::array<int64_t, 2> held_ = {-1, -1};
};

/// The product of a layer whose tensors are these matrices.
MatrixProduct product_of(const LayerProduct& layer, const Ranges& sides, const AnyMatrix& src, const AnyMatrix& weights,
                         const AnyMatrix& dst) {
  const Roles roles = roles_by_result[layer.result];
  const int64_t rows = sides[roles.rows].size;
  const int64_t columns = sides[roles.columns].size;
  const int64_t depth = sides[roles.depth].size;
  if (layer.result == LayerProduct::into_src) return {rows, columns, depth, dst, weights, src};
  if (layer.result == LayerProduct::into_weights) return {rows, columns, depth, dst.transposed(), src, weights};
  MatrixProduct product = {rows, columns, depth, src, weights.transposed(), dst};
  if (layer.packed) {
    use_packed(product, layer.weights);
    product.b.data = product.b_at(sides[inputs].begin, sides[outputs].begin);
  }
  return product;
}

/// Computes `product` with the layer's fusion, as the part of the whole result at these ranges. Unless null, `earlier`
/// holds the sums over the depth before it.
void multiply_fused(MatrixProduct product, const LayerProduct& layer, Range rows, Range columns,
                    const AnyMatrix& earlier, const Context& context) {
  const AnyMatrix& c = product.c;
  const ConstView result(c.data, Layout(c.type, {product.rows, product.columns}, {c.row, c.column}));
  Batch single;
  const bool forward = layer.result == LayerProduct::into_dst;
  const LoweredFusion steps(layer.fusion, forward ? layer.dst : result, product, single);
  if (forward) product.move_fusion(rows.begin, columns.begin);

  detail::Scratch scratch;
  if (earlier.data != nullptr && is_byte(product.a.type)) {
    product.addends[2] = earlier;
  } else if (earlier.data != nullptr) {
    const std::span<MatrixStep> later = product.steps;
    product.steps = {scratch.take<MatrixStep>(std::ssize(later) + 1), later.size() + 1};
    std::construct_at(product.steps.data(), MatrixStep{MatrixStep::binary, Binary::add, 0, 0, earlier});
    std::ranges::uninitialized_copy(later, product.steps.subspan(1));
  }
  multiply(product, single, context);
}

/// Adds `product`, less the layer's zero points, to the sums that wait for the rest of the depth.
void multiply_into(const AnyMatrix& sums, bool first, MatrixProduct product, const LayerProduct& layer, Range rows,
                   Range columns, const Context& context) {
  const ConstView view(sums.data, Layout(sums.type, {product.rows, product.columns}, {sums.row, 1}));
  const Fusion linear = {.beta = first ? 0.0F : 1.0F,
                         .a = {.zero_point = layer.fusion.a.zero_point},
                         .b = {.zero_point = layer.fusion.b.zero_point}};
  product.c = sums;
  Batch single;
  const LoweredFusion steps(linear, view, product, single);
  product.a_zero = product.a_zero.from(rows.begin, 0);
  product.b_zero = product.b_zero.from(0, columns.begin);
  multiply(product, single, context);
}

/// Halves sides until all that is staged fits: `src`, `weights`, and the sums if their depth is cut.
Ranges choose_piece(const Ranges& whole, Roles roles, int64_t src_bytes, int64_t weights_bytes) {
  Ranges piece = whole;
  const auto shrinks = [&](int64_t bytes, Side one, Side other) {
    if (piece[one].size * piece[other].size * bytes <= piece_bytes) return false;
    int64_t& longer = piece[piece[one].size > piece[other].size ? one : other].size;
    longer = round_up(divide_up(longer, 2), piece_unit);
    return true;
  };
  while (shrinks(src_bytes, batch, inputs) || shrinks(weights_bytes, outputs, inputs) ||
         shrinks(piece[roles.depth].size < whole[roles.depth].size ? word_bytes : 0, roles.rows, roles.columns)) {
  }
  return piece;
}

/// Moves `piece` along one side, and calls `visit()` at each place.
template <class Visit>
void for_each_piece(const Ranges& whole, const Ranges& most, Side side, Ranges& piece, Visit visit) {
  for (int64_t first = 0; first < whole[side].size; first += most[side].size) {
    piece[side] = whole[side].part(first, most[side].size);
    visit();
  }
}

void multiply_in_pieces(const LayerProduct& layer, const Ranges& whole, InputMatrix src, InputMatrix weights,
                        const Context& context) {
  const Roles roles = roles_by_result[layer.result];
  const Side rows = roles.rows;
  const Side columns = roles.columns;
  const Side depth = roles.depth;
  const Ranges most = choose_piece(whole, roles, src.staged_bytes(), weights.staged_bytes());
  detail::Scratch scratch;
  src.reserve(most, scratch);
  weights.reserve(most, scratch);
  AnyMatrix sums;
  if (most[depth].size < whole[depth].size) {
    sums = {scratch.take<Word>(most[rows].size * most[columns].size), most[columns].size, 1,
            is_byte(layer.src.type()) ? Type::i32 : Type::f32};
  }

  Ranges piece;
  const auto for_each = [&](Side side, auto visit) { for_each_piece(whole, most, side, piece, visit); };
  const auto multiply_piece = [&] {
    if (layer.result != LayerProduct::into_src) src.read(piece, context);
    if (layer.result != LayerProduct::into_weights || layer.fusion.beta != 0) weights.read(piece, context);
    const MatrixProduct product = product_of(layer, piece, src.matrix(piece), weights.matrix(piece),
                                             matrix_of(layer.dst).from(piece[batch].begin, piece[outputs].begin));
    if (piece[depth].begin + piece[depth].size < whole[depth].size) {
      return multiply_into(sums, piece[depth].begin == 0, product, layer, piece[rows], piece[columns], context);
    }
    multiply_fused(product, layer, piece[rows], piece[columns], sums, context);
    if (layer.result != LayerProduct::into_dst)
      (layer.result == LayerProduct::into_src ? src : weights).write(piece, context);
  };
  for_each(rows, [&] { for_each(columns, [&] { for_each(depth, multiply_piece); }); });
}

Layout input_axes(const ConstView& view) {
  return {view.type(), Dims(view.shape().begin() + 1, view.shape().end()),
          Dims(view.strides().begin() + 1, view.strides().end())};
}

}  // namespace

void multiply_layer(const LayerProduct& layer, const Context& context) {
  const Dims& sizes = layer.dst.shape();
  if (layer.src.rank() == 2) {
    const Ranges whole = {{{0, sizes[0]}, {0, sizes[1]}, {0, layer.src.shape()[1]}}};
    MatrixProduct product =
        product_of(layer, whole, matrix_of(layer.src), matrix_of(layer.weights), matrix_of(layer.dst));
    Batch single;
    const LoweredFusion steps(layer.fusion, layer.written(), product, single);
    return multiply(product, single, context);
  }

  // The inputs are taken in the order of the larger tensor, so that it is the smaller that may need staging.
  const Layout src = input_axes(layer.src);
  const Layout weights = layer.packed ? Layout(src.type(), {}) : input_axes(layer.weights);
  const bool weights_lead = !layer.packed && sizes[1] >= sizes[0];
  const LoopPlan plan = layer.packed   ? plan_row_major(src.shape(), {&src, &weights})
                        : weights_lead ? plan_loops(src.shape(), {&weights, &src})
                                       : plan_loops(src.shape(), {&src, &weights});
  multiply_in_pieces(layer, {{{0, sizes[0]}, {0, sizes[1]}, {0, src.count()}}},
                     {layer.src, batch, plan, weights_lead ? 1 : 0},
                     {layer.weights, outputs, plan, weights_lead ? 0 : 1}, context);
}

void pack_weights(const ConstView& weights, const View& packed, const Context& context) {
  const Layout axes = input_axes(weights);
  const LoopPlan plan = plan_row_major(axes.shape(), {&axes});
  InputMatrix source(weights, outputs, plan, 0);
  const Ranges whole = {{{0, 1}, {0, weights.shape()[0]}, {0, axes.count()}}};
  const Ranges most = choose_piece(whole, {batch, outputs, batch}, 0, source.staged_bytes());
  detail::Scratch scratch;
  source.reserve(most, scratch);
  MatrixProduct target{};
  use_packed(target, packed);
  Ranges piece = whole;
  for_each_piece(whole, most, outputs, piece, [&] {
    for_each_piece(whole, most, inputs, piece, [&] {
      source.read(piece, context);
      pack_panels(piece[inputs], piece[outputs], source.matrix(piece).transposed(), target, context);
    });
  });
}

void sum_rows(const ConstView& matrix, const View& sums, bool accumulate, const Context& context) {
  static constexpr float one = 1;
  MatrixProduct product = {.rows = 1,
                           .columns = matrix.shape()[1],
                           .depth = matrix.shape()[0],
                           .a = {const_cast<float*>(&one)},
                           .b = matrix_of(matrix),
                           .c = matrix_of(sums)};
  Batch single;
  const LoweredFusion steps({.beta = accumulate ? 1.0F : 0.0F}, sums, product, single);
  multiply(product, single, context);
}

}  // namespace tenon::cpu
