#include "tenon/getitem.hpp"

#include "core/call.hpp"
#include "core/getitem_problem.hpp"
#include "cpu/getitem.hpp"
#include "ops/subscript.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/getitem.hpp"

namespace tenon {
namespace {

using detail::require;

constexpr const char* backward_name = "getitem_backward";
constexpr const char* tensor_names[max_rank] = {"index0", "index1", "index2", "index3", "index4",  "index5",
                                                "index6", "index7", "index8", "index9", "index10", "index11"};

/// x and y, or dx and dy, with the axes of the second that the block takes up.
struct Operands {
  Argument table;
  Argument picked;
  int block_place;
  int block_rank;
};

/// The axes of `layout` in [first, last), or all the others.
Layout axes_of(const Layout& layout, int first, int last, bool inside) {
  Dims shape;
  Dims strides;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if ((first <= axis && axis < last) != inside) continue;
    shape.push_back(layout.shape()[axis]);
    strides.push_back(layout.strides()[axis]);
  }
  return {layout.type(), shape, strides};
}

/// Checks the shape of y or dy, from which masks take their count.
Operands match_shapes(Selection& selection, const Argument& table, const Argument& picked) {
  const Dims& shape = picked.view->shape();
  const int block_end = selection.block_place() + selection.block().size();
  if (selection.has_masks() && block_end <= shape.size()) selection.set_mask_count(shape[block_end - 1]);
  const Dims expected = selection.result_shape();
  require(shape == expected, selection.name(), picked.name, " is ", shape, " but the subscript selects ", expected,
          " from ", table.name, ", which is ", table.view->shape(),
          selection.masks_set_last_axis() ? " (the masks' true elements are not counted here)" : "");
  return {table, picked, selection.block_place(), selection.block().size()};
}

Call begin_call(const Selection& selection, const Operands& operands, const std::optional<View>& errors,
                const Context& context) {
  const char* const name = selection.name();
  const Type type = operands.table.view->type();
  require(operands.picked.view->type() == type, name, operands.table.name, " is ", type, " but ", operands.picked.name,
          " is ", operands.picked.view->type(), "; they must have one type");
  detail::require_support(type == Type::f32 || type == Type::f64 || type == Type::bf16 || type == Type::f16, name,
                          operands.table.name, " is ", type, "; it must be f32, f64, bf16 or f16");
  const int64_t tensors = std::ssize(selection.entries());
  if (errors) {
    require(errors->type() != Type::u8 && errors->type() != Type::boolean, name, "errors is ", errors->type(),
            "; it must be able to hold -1");
    require(errors->rank() <= 1 && errors->count() == tensors, name, "errors is ", errors->shape(),
            " but must be a vector of ", tensors, ", one element for each tensor in the subscript");
  }

  Argument arguments[max_rank + 3] = {operands.table, operands.picked, {"errors", errors, Argument::output}};
  for (int i = 0; i < tensors; ++i)
    arguments[3 + i] = {tensor_names[i], *selection.entries()[i].tensor, Argument::input};
  return {name, context, std::span<const Argument>(arguments, 3 + tensors)};
}

void lower_entry(const Selection& selection, const Selection::Entry& entry, Selector& selector) {
  const ConstView& tensor = *entry.tensor;
  selector.data = tensor.data();
  selector.type = tensor.type();
  if (tensor.type() == Type::boolean) {
    Dims strides;
    for (int axis = 0; axis < tensor.rank(); ++axis) strides.push_back(selection.stride(entry.axis + axis));
    const Layout covered(selection.table().type(), tensor.shape(), strides);
    selector.walk = plan_row_major(tensor.shape(), {&tensor, &covered});
  } else {
    selector.walk = plan_row_major(selection.block(), {&tensor});
    selector.length = entry.length;
    selector.limit = selection.table().shape()[entry.axis];
    selector.stride = selection.stride(entry.axis);
  }
}

GetitemProblem lower(const Selection& selection, const Operands& operands, const std::optional<View>& errors) {
  const ConstView& table = *operands.table.view;
  const ConstView& picked = *operands.picked.view;
  const Dims& block = selection.block();

  GetitemProblem problem;
  problem.name = selection.name();
  problem.type = table.type();
  problem.table = const_cast<void*>(advance(table.data(), selection.offset() * size_of(table.type())));
  problem.picked = const_cast<void*>(picked.data());
  problem.positions = Layout(Type::u8, block).count();
  problem.used = 0;
  if (picked.count() > 0) {
    const int block_end = operands.block_place + operands.block_rank;
    const Layout places = axes_of(picked, operands.block_place, block_end, true);
    const Layout picked_row = axes_of(picked, operands.block_place, block_end, false);
    const Layout table_row = selection.row();
    problem.used = places.count();
    problem.places = plan_row_major(places.shape(), {&places});
    problem.row = plan_loops(table_row.shape(), {&table_row, &picked_row});
  }
  problem.last_axis = block.empty() ? 1 : block[block.size() - 1];
  problem.masks_set_last_axis = selection.masks_set_last_axis();
  problem.selector_count = 0;
  for (const Selection::Entry& entry : selection.entries()) {
    lower_entry(selection, entry, problem.selectors[problem.selector_count++]);
  }
  problem.errors = errors ? errors->data() : nullptr;
  problem.error_type = errors ? errors->type() : Type::i32;
  problem.error_stride = errors && errors->count() > 1 ? errors->strides()[0] : 0;
  return problem;
}

void run_backward(const Selection& selection, const Operands& operands, const View& dx,
                  const GetitemBackwardOptions& options) {
  const Call call = begin_call(selection, operands, options.errors, options.context);
  if (call.profiled() && options.accumulate) call.count_passes(*operands.picked.view, 3);
  call.driver().getitem_backward(lower(selection, operands, options.errors), options.accumulate ? nullptr : &dx,
                                 options.context);
}

}  // namespace

Dims getitem_shape(const Dims& shape, const Subscript& subscript) {
  const char* const name = "getitem_shape";
  const Layout table(Type::u8, shape);
  Selection selection(name, table, subscript);
  Dims block = selection.block();
  for (const Selection::Entry& entry : selection.entries()) {
    if (entry.tensor->type() != Type::boolean) continue;
    const Call call(name, {}, {{"mask", *entry.tensor, Argument::input}});
    call.require_cpu("counting a mask");
    block = broadcast_indices(name, block, {cpu::count_true(*entry.tensor)});
    selection.set_mask_count(block[block.size() - 1]);
  }
  return selection.result_shape();
}

void getitem(ConstView x, const Subscript& subscript, View y, const GetitemOptions& options) {
  Selection selection("getitem", x, subscript);
  const Operands operands = match_shapes(selection, {"x", x, Argument::input}, {"y", y, Argument::output});
  const Call call = begin_call(selection, operands, options.errors, options.context);
  if (call.profiled()) call.count_passes(y, 2);
  call.driver().getitem(lower(selection, operands, options.errors), options.context);
}

void getitem_backward(ConstView dy, const Subscript& subscript, View dx, const GetitemBackwardOptions& options) {
  Selection selection(backward_name, dx, subscript);
  run_backward(selection, match_shapes(selection, {"dx", dx, Argument::output}, {"dy", dy, Argument::input}), dx,
               options);
}

Dims detail::index_block(std::span<const Layout> indices) {
  Dims block;
  for (const Layout& index : indices) block = broadcast_indices(backward_name, block, index.shape());
  return block;
}

void detail::getitem_backward_on_axes(ConstView dy, std::span<const AxisIndex> indices, View dx,
                                      const GetitemBackwardOptions& options) {
  Selection selection(backward_name, dx);
  bool indexed[max_rank] = {};
  for (const auto& [values, axis, length] : indices) {
    require(0 <= axis && axis < dx.rank() && !indexed[axis], backward_name, "axis ", axis,
            " is indexed twice, or is no axis of dx, which is ", dx.shape());
    indexed[axis] = true;
    selection.add_indices(values, axis, length);
  }
  for (int axis = 0; axis < dx.rank(); ++axis) {
    if (!indexed[axis]) selection.keep(axis);
  }

  const Argument table("dx", dx, Argument::output);
  const Argument picked("dy", dy, Argument::input);
  const Dims row = selection.row().shape();
  const bool flat = !indices.empty() && dy.rank() > 0 && Dims(dy.shape().begin() + 1, dy.shape().end()) == row;
  if (!flat) return run_backward(selection, match_shapes(selection, table, picked), dx, options);
  require(dy.shape()[0] <= Layout(Type::u8, selection.block()).count(), backward_name, "dy has ", dy.shape()[0],
          " rows but the indices are only ", selection.block());
  run_backward(selection, {table, picked, 0, 1}, dx, options);
}

}  // namespace tenon
