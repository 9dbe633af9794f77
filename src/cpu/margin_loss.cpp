#include "cpu/margin_loss.hpp"

#include <algorithm>

#include "cpu/dense.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/margin_loss.hpp"
#include "cpu/line_loop.hpp"
#include "cpu/tile_loop.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon::cpu {
namespace {

constexpr int softplus_effort = 3;

ConstView as_column(const ConstView& vector) {
  return {vector.data(), Layout(vector.type(), {vector.count(), 1}, {vector.rank() > 0 ? vector.strides()[0] : 0, 0})};
}

}  // namespace

void soft_margin_loss(const ConstView& x, const ConstView& target, const View& loss,
                      const SoftMarginLossOptions& options) {
  const bool sums = loss.rank() < x.rank();
  const Type type = sums ? bf16_or_f32(x, target) : bf16_or_f32(x, target, loss);
  const TileOperand operands[] = {{&x, Role::input, type},
                                  {&target, Role::input, type},
                                  sums ? TileOperand{&loss, Role::sum} : TileOperand{&loss, Role::output, type}};
  const auto kernel = kernels().margin_loss.soft(type, operands[2].role);
  for_each_tile(
      x.shape(), operands, [&](const Tile& tile) { kernel(tile, options.scale); }, options.context, softplus_effort);
}

void soft_margin_loss_backward(const ConstView& x, const ConstView& target, const ConstView& dloss, const View& dx,
                               const SoftMarginLossOptions& options) {
  const Type type = bf16_or_f32(x, target, dx);
  const TileOperand operands[] = {
      {&dx, Role::output, type}, {&x, Role::input, type}, {&target, Role::input, type}, {&dloss, Role::parameter}};
  const auto kernel = kernels().margin_loss.soft_backward(type);
  for_each_tile(
      x.shape(), operands, [&](const Tile& tile) { kernel(tile, options.scale); }, options.context, softplus_effort);
}

void multi_margin_loss(const char* who, const ConstView& x, const ConstView& labels, const ConstView& loss,
                       const View* dx, const MultiMarginLossOptions& options) {
  detail::Scratch scratch;
  const int64_t classes = x.shape()[1];
  const std::span values = integers_of(labels, scratch);
  const auto bad = std::ranges::find_if(values, [&](int64_t label) { return label < 0 || label >= classes; });
  const bool skips = bad != values.end();
  if (skips && !options.errors) {
    detail::fail(ErrorKind::index_out_of_range, who, "element ", bad - values.begin(), " of labels is ", *bad,
                 " but there are ", classes, " classes");
  }
  if (skips) *options.errors->data<std::int32_t>() = -1;

  const MultiMargin formula = {options.margin, options.power == 2,
                               floats_of(options.weights ? &*options.weights : nullptr, classes, 1, scratch)};
  const ConstView label_column(values.data(), {labels.count(), 1});
  const ConstView loss_column = as_column(loss);
  const Role result = skips ? Role::state : Role::output;
  const TileOperand operands[] = {{&x, Role::input},
                                  {&label_column, Role::input, Type::i64},
                                  {&loss_column, dx != nullptr ? Role::input : result},
                                  {dx, result}};
  const auto kernel = dx != nullptr ? kernels().margin_loss.multi_backward : kernels().margin_loss.multi;
  for_each_line(
      operands, {.axis = 1}, [&](const Lines& lines) { kernel(lines, formula); }, options.context);
}

}  // namespace tenon::cpu
