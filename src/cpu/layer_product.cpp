#include "cpu/layer_product.hpp"

#include "core/loop_plan.hpp"
#include "cpu/copy.hpp"
#include "cpu/matrix_product.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// Each staged piece, in floats. Two of them leave half the scratch arena to the matrix product.
constexpr int64_t staged_floats = 384 * 1024;
// A piece is cut to fewer rows rather than to fewer inputs than this.
constexpr int64_t least_piece_inputs = 1024;

float* floats_of(const ConstView& view) { return static_cast<float*>(const_cast<void*>(view.data())); }

Matrix<float> matrix_of(const ConstView& view) { return {floats_of(view), view.strides()[0], view.strides()[1]}; }

/// Some rows of `src` or `weights`, over some of the inputs.
struct Rows {
  int64_t first;
  int64_t count;
  Matrix<float> matrix;
};

void multiply_rows(const LayerProduct& layer, const Rows& src, const Rows& weights, int64_t inputs, bool first_inputs,
                   const Context& context) {
  const Matrix<float> dst = matrix_of(layer.dst).from(src.first, weights.first);
  MatrixProduct product{};
  if (layer.result == LayerProduct::into_dst) {
    product = {src.count, weights.count, inputs, src.matrix, weights.matrix.transposed(), dst};
    product.accumulate = !first_inputs;
    if (layer.bias != nullptr && first_inputs) {
      product.bias = Matrix<float>{floats_of(*layer.bias), 0, layer.bias->strides()[0]}.from(0, weights.first);
    }
    if (layer.packed) {
      product.b.column = 1;
      product.b_panel = max(weights.matrix.row, 1);
    }
  } else if (layer.result == LayerProduct::into_src) {
    product = {src.count, inputs, weights.count, dst, weights.matrix, src.matrix};
    product.accumulate = weights.first > 0;
  } else {
    product = {weights.count, inputs, src.count, dst.transposed(), src.matrix, weights.matrix};
    product.accumulate = layer.accumulate || src.first > 0;
  }
  multiply(product, context);
}

/// `src` or `weights`, seen through a plan of the input axes.
class Operand {
 public:
  Operand(const ConstView& view, int64_t rows, const LoopPlan& plan, int index, bool written)
      : view_(view), rows_(rows), plan_(plan), index_(index), written_(written) {
    for (int axis = 1; axis < plan.rank; ++axis) {
      const LoopAxis& inner = plan.axes[axis - 1];
      staged_ |= plan.axes[axis].size > 1 && plan.axes[axis].strides[index] != inner.strides[index] * inner.size;
    }
  }

  bool staged() const { return staged_; }
  int64_t staged_rows() const { return staged_ ? rows_ : 1; }

  /// The rows in place, from `offset` elements in. The input axes must merge.
  Rows whole(int64_t offset) const {
    return {0, rows_, {floats_of(view_) + offset, view_.strides()[0], plan_.axes[0].strides[index_]}};
  }

  /// Calls `visit(rows)` until all rows of a piece are done. `sizes` gives its extent on each axis of the plan.
  template <class Visit>
  void for_each_rows(int64_t offset, const Dims& sizes, bool read, const Context& context, Visit visit) const {
    if (!staged_) return visit(whole(offset));
    Dims shape = {0};
    Dims strides = {view_.strides()[0]};
    int64_t inputs = 1;
    for (int axis = sizes.size() - 1; axis >= 0; --axis) {
      shape.push_back(sizes[axis]);
      strides.push_back(plan_.axes[axis].strides[index_]);
      inputs *= sizes[axis];
    }
    const int64_t step = min(rows_, staged_floats / inputs);
    detail::Scratch scratch;
    float* const buffer = scratch.take<float>(step * inputs);
    for (int64_t first = 0; first < rows_; first += step) {
      shape[0] = min(step, rows_ - first);
      const View piece(floats_of(view_) + offset + first * strides[0], shape, strides);
      const View dense(buffer, shape);
      if (read || !written_) copy(piece, dense, context);
      visit(Rows{first, shape[0], {buffer, inputs, 1}});
      if (written_) copy(dense, piece, context);
    }
  }

 private:
  const ConstView& view_;
  int64_t rows_;
  const LoopPlan& plan_;
  int index_;
  bool written_;
  bool staged_ = false;
};

Layout input_axes(const ConstView& view, int rank) {
  return {view.type(), Dims(view.shape().begin() + 1, view.shape().begin() + rank),
          Dims(view.strides().begin() + 1, view.strides().begin() + rank)};
}

}  // namespace

void multiply_layer(const LayerProduct& layer, const Context& context) {
  const int64_t batch = layer.dst.shape()[0];
  const int64_t outputs = layer.dst.shape()[1];
  const int rank = layer.src.rank();
  if (rank == 2) {
    return multiply_rows(layer, {0, batch, matrix_of(layer.src)}, {0, outputs, matrix_of(layer.weights)},
                         layer.src.shape()[1], true, context);
  }

  // The inputs are taken in the order of the larger tensor, so that it is the smaller that may need staging.
  const Layout src_inputs = input_axes(layer.src, rank);
  const Layout weights_inputs = input_axes(layer.weights, rank);
  const bool weights_lead = layer.packed || outputs >= batch;
  const int src_index = weights_lead ? 1 : 0;
  const int weights_index = 1 - src_index;
  const LoopPlan plan = weights_lead ? plan_loops(src_inputs.shape(), {&weights_inputs, &src_inputs})
                                     : plan_loops(src_inputs.shape(), {&src_inputs, &weights_inputs});
  const Operand src(layer.src, batch, plan, src_index, layer.result == LayerProduct::into_src);
  const Operand weights(layer.weights, outputs, plan, weights_index, layer.result == LayerProduct::into_weights);

  // A piece spans the innermost axes whole and part of the next, so that it merges wherever the whole tensor does.
  int64_t room = max(least_piece_inputs, staged_floats / max(src.staged_rows(), weights.staged_rows()));
  if (!src.staged() && !weights.staged()) room = src_inputs.count();
  LoopPlan pieces = plan;
  Dims steps;
  for (int axis = 0; axis < plan.rank; ++axis) {
    const int64_t size = plan.axes[axis].size;
    const int64_t step = divide_up(size, divide_up(size, room));
    room = step < size ? 1 : room / size;
    steps.push_back(step);
    pieces.axes[axis] = in_steps_of(plan.axes[axis], step);
  }

  LoopCursor piece(pieces, 0, 0);
  for (int64_t i = 0; i < loop_count(pieces); ++i, piece.next()) {
    Dims sizes = steps;
    int64_t inputs = 1;
    for (int axis = 0; axis < plan.rank; ++axis) {
      sizes[axis] = min(steps[axis], plan.axes[axis].size - piece.coordinate(axis) * steps[axis]);
      inputs *= sizes[axis];
    }
    src.for_each_rows(piece.offset(src_index), sizes, false, context, [&](const Rows& src_rows) {
      const bool adds = layer.accumulate || src_rows.first > 0;
      weights.for_each_rows(piece.offset(weights_index), sizes, adds, context, [&](const Rows& weights_rows) {
        multiply_rows(layer, src_rows, weights_rows, inputs, i == 0, context);
      });
    });
  }
}

void sum_rows(const ConstView& matrix, const View& sums, bool accumulate, const Context& context) {
  static constexpr float one = 1;
  multiply({.rows = 1,
            .columns = matrix.shape()[1],
            .depth = matrix.shape()[0],
            .a = {&one, 0, 0},
            .b = matrix_of(matrix),
            .c = {floats_of(sums), 0, sums.strides()[0]},
            .accumulate = accumulate},
           context);
}

}  // namespace tenon::cpu
