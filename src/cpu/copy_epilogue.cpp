#include "cpu/copy_epilogue.hpp"

#include "cpu/copy.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/kernels.hpp"
#include "cpu/tile_loop.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

enum Operand { dst_operand, src_operand, first_step_operand };

/// One walk over the tensors, which applies as many steps as the tile loop has operands for.
class Pass {
 public:
  /// Takes the first of `steps`, which belong to `output`.
  Pass(std::span<const Step> steps, const ConstView& output) {
    for (const Step& step : steps) {
      if (!take(step, output)) break;
    }
  }

  int step_count() const { return step_count_; }

  void run(const ConstView& src, const View& dst, const Context& context) {
    operands_[dst_operand] = {&dst, Role::output, dst.type()};
    operands_[src_operand] = {&src, Role::input, computes_in_f32(src.type()) ? src.type() : Type::f32};
    for_each_tile(
        dst.shape(), std::span(operands_, operand_count_), [&](const Tile& tile) { apply(tile); }, context);
  }

 private:
  bool take(const Step& step, const ConstView& output) {
    const MatrixStep lowered = lower(step, output);
    const ConstView* const tensor = operand_of(step, output);
    const int index = step_count_;
    steps_[index] = {lowered, &scalars_[index], 0, true};
    operand_of_step_[index] = 0;
    if (tensor != nullptr && tensor->count() == 1) {
      PlaneCopier(lowered.operand.type, Type::f32)({1, 1, tensor->data(), 0, 1, &scalars_[index], 0, 1});
    } else if (tensor != nullptr) {
      if (operand_count_ == max_loop_operands) return false;
      const ConstView& view = views_[operand_count_].emplace(
          tensor->data(), Layout(lowered.operand.type, tensor->shape(), tensor->strides()));
      operands_[operand_count_] = {&view, view.count() == output.count() ? Role::input : Role::parameter};
      operand_of_step_[index] = operand_count_++;
    }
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
    PlaneStep steps[max_epilogue_steps];
    for (int i = 0; i < step_count_; ++i) {
      steps[i] = steps_[i];
      if (const int operand = operand_of_step_[i]; operand >= first_step_operand) {
        const Matrix<float> values = matrix(operand).as<float>();
        steps[i] = {steps_[i], values.data, values.row, tile.uniform && operands_[operand].role == Role::parameter};
      }
    }
    const auto ahead = [&](int operand) { return tile.traffic == Traffic::cached ? 0 : tile.ahead_bytes[operand]; };
    kernels().epilogue.apply({rows.size, columns, matrix(src_operand), matrix(dst_operand), steps, steps + step_count_,
                              ahead(src_operand), ahead(dst_operand)});
  }

  int step_count_ = 0;
  PlaneStep steps_[max_epilogue_steps];
  float scalars_[max_epilogue_steps];  // A single element needs no operand of the loop.
  int operand_of_step_[max_epilogue_steps];

  int operand_count_ = first_step_operand;
  TileOperand operands_[max_loop_operands];
  std::optional<ConstView> views_[max_loop_operands];
};

}  // namespace

void copy_with_epilogue(const ConstView& src, const View& dst, std::span<const Step> steps, const Context& context) {
  if (dst.count() == 0) return;
  detail::Scratch scratch;
  std::optional<View> between;  // What one pass leaves for the next.
  while (true) {
    Pass pass(steps, dst);
    const ConstView& from = between ? *between : src;
    steps = steps.subspan(pass.step_count());
    if (steps.empty()) return pass.run(from, dst, context);
    if (!between) between.emplace(scratch.take<float>(dst.count()), dst.shape());
    pass.run(from, *between, context);
  }
}

}  // namespace tenon::cpu
