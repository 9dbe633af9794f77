#include "cpu/chain.hpp"

#include <algorithm>

#include "cpu/copy.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/kernels.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {
namespace {

using Links = std::span<const Chain::Link>;

// What one pass leaves for the next fits the scratch arena, and still gives each of 64 threads a tile.
constexpr int64_t most_box_elements = int64_t{1} << 20;

// An exponential and a division take about this many times as long as moving their data.
constexpr int long_formula_effort = 3;

enum Operand { dst_operand, src_operand, first_step_operand };

/// A part of the output.
struct Box {
  Dims start;
  Dims shape;

  /// The matching part of a tensor that broadcasts to the output, read as `type`.
  View of(const ConstView& tensor, Type type) const {
    Dims sizes = tensor.shape();
    int64_t offset = 0;
    for (int axis = 0, own = shape.size() - tensor.rank(); axis < tensor.rank(); ++axis, ++own) {
      if (sizes[axis] == 1) continue;
      sizes[axis] = shape[own];
      offset += start[own] * tensor.strides()[axis];
    }
    return {const_cast<void*>(advance(tensor.data(), offset * size_of(type))), {type, sizes, tensor.strides()}};
  }
  View of(const ConstView& tensor) const { return of(tensor, tensor.type()); }
};

/// One walk over a box, which applies as many steps as the tile loop has operands for.
class Pass {
 public:
  /// Takes the first of `links`.
  Pass(Links links, const Box& box) {
    for (const Chain::Link& link : links) {
      if (!take(link, box)) break;
    }
  }

  int step_count() const { return step_count_; }

  void run(const ConstView& src, const View& dst, const Context& context) {
    operands_[dst_operand] = {&dst, Role::output, dst.type()};
    operands_[src_operand] = {&src, Role::input, computes_in_f32(src.type()) ? src.type() : Type::f32};
    for_each_tile(
        dst.shape(), std::span(operands_, operand_count_), [&](const Tile& tile) { apply(tile); }, context, effort_);
  }

 private:
  bool take(const Chain::Link& link, const Box& box) {
    const int index = step_count_;
    if (index == max_matrix_steps) return false;
    steps_[index] = {link.formula, &scalars_[index], 0, 0, link.scale, Type::f32, true};
    operand_of_step_[index] = 0;
    if (link.operand != nullptr && link.operand->count() == 1) {
      PlaneCopier(link.type, Type::f32)({1, 1, link.operand->data(), 0, 1, &scalars_[index], 0, 1});
    } else if (link.operand != nullptr) {
      if (operand_count_ == max_loop_operands) return false;
      const ConstView& view = views_[operand_count_].emplace(box.of(*link.operand, link.type));
      const bool whole = view.count() == Layout(link.type, box.shape).count();
      operands_[operand_count_] = {&view, whole ? Role::input : Role::parameter, whole ? link.type : Type::f32};
      operand_of_step_[index] = operand_count_++;
    }
    if (is_long(link.formula)) effort_ += long_formula_effort;
    ++step_count_;
    return true;
  }

  void apply(const Tile& tile) const {
    const int64_t rows = tile.count / tile.columns;
    if (rows > 0) apply(tile, {0, rows}, tile.columns);
    if (rows * tile.columns < tile.count) apply(tile, {rows, 1}, tile.count - rows * tile.columns);
  }

  void apply(const Tile& tile, Range rows, int64_t columns) const {
    const auto matrix = [&](int operand) {
      const Type type = operands_[operand].type;
      return AnyMatrix{tile.data[operand], tile.row_bytes[operand] / size_of(type), 1, type}.from(rows.begin, 0);
    };
    const auto ahead = [&](int operand) { return tile.traffic == Traffic::cached ? 0 : tile.ahead_bytes[operand]; };
    PlaneStep steps[max_matrix_steps];
    for (int i = 0; i < step_count_; ++i) {
      PlaneStep& step = steps[i] = steps_[i];
      const int operand = operand_of_step_[i];
      if (operand < first_step_operand) continue;
      const AnyMatrix values = matrix(operand);
      const bool shared = operands_[operand].role == Role::parameter;
      step = {step,        values.data,           values.row, shared ? 0 : ahead(operand), step.scale,
              values.type, shared && tile.uniform};
    }
    const bool streams = tile.traffic == Traffic::streamed;
    kernels().epilogue.apply({rows.size, columns, matrix(src_operand), matrix(dst_operand), steps, steps + step_count_,
                              ahead(src_operand), streams ? 0 : ahead(dst_operand), streams});
  }

  int step_count_ = 0;
  int effort_ = 1;
  PlaneStep steps_[max_matrix_steps];
  float scalars_[max_matrix_steps];  // A single element needs no operand of the loop.
  int operand_of_step_[max_matrix_steps];

  int operand_count_ = first_step_operand;
  TileOperand operands_[max_loop_operands];
  std::optional<ConstView> views_[max_loop_operands];
};

/// The axes of `tensor`, from the shortest stride to the longest.
Dims axes_by_stride(const Layout& tensor) {
  Dims axes;
  for (int axis = 0; axis < tensor.rank(); ++axis) axes.push_back(axis);
  std::ranges::sort(axes, {}, [&](int64_t axis) { return std::abs(tensor.strides()[static_cast<int>(axis)]); });
  return axes;
}

/// For a chain that needs several passes. Between them a box waits as f32, laid out in the order of `dst`.
void run_in_passes(const ConstView& src, const View& dst, Links links, Box box, const Context& context) {
  Dims strides = box.shape;
  int64_t count = 1;
  int outermost = 0;
  for (const int64_t next : axes_by_stride(dst)) {
    const auto axis = static_cast<int>(next);
    strides[axis] = count;
    count *= box.shape[axis];
    if (box.shape[axis] > 1) outermost = axis;
  }
  if (count > most_box_elements) {
    const int64_t size = box.shape[outermost];
    box.shape[outermost] = size / 2;
    run_in_passes(src, dst, links, box, context);
    box.start[outermost] += size / 2;
    box.shape[outermost] = size - size / 2;
    return run_in_passes(src, dst, links, box, context);
  }

  detail::Scratch scratch;
  const View between(scratch.take<float>(count), box.shape, strides);
  for (View from = box.of(src); !links.empty(); from = between) {
    Pass pass(links, box);
    links = links.subspan(pass.step_count());
    pass.run(from, links.empty() ? box.of(dst) : between, context);
  }
}

}  // namespace

void Chain::append(std::span<const Step> steps) {
  for (const Step& step : steps) {
    const MatrixStep lowered = lower(step, dst_);
    links_[count_++] = {lowered, operand_of(step, dst_), lowered.operand.type, 1};
  }
}

// Adding -0 changes no value, not even a zero's sign.
void Chain::scale(float factor) {
  if (factor != 1) append({Formula::activation, Activation::linear, factor, -0.0F});
}

void Chain::run(const ConstView& src, const Context& context) const {
  if (dst_.count() == 0) return;
  const Links links(links_, count_);
  Box whole = {dst_.shape(), dst_.shape()};
  std::ranges::fill(whole.start, 0);
  if (Pass pass(links, whole); pass.step_count() == count_) return pass.run(src, dst_, context);
  run_in_passes(src, dst_, links, whole, context);
}

}  // namespace tenon::cpu
