#include "module.hpp"
#include "tenon/copy.hpp"
#include "tenon/getitem.hpp"
#include "tenon/rearrange.hpp"

namespace tenon::python {
namespace {

void call_copy(Call& call, Object src_object, Object epilogue, Object dtype) {
  const ConstView src = call.input(src_object, "src");
  const View dst =
      call.result(layout_like(src, call.type(dtype, src.type()), call.shape_of_out().value_or(src.shape())));
  call.run(copy, src, dst, {call.context(), call.epilogue(epilogue)});
}

void call_transfer(Call& call, Object src_object, Object dst_object) {
  const ConstView src = call.input(src_object, "src");
  const View dst = call.updated(dst_object, "dst");
  call.run(transfer, src, dst, {call.context()});
}

void call_fill(Call& call, Object dst_object, double value) {
  const View dst = call.updated(dst_object, "dst");
  call.run(fill, dst, value, {call.context()});
}

void call_concat(Call& call, Object input_objects, int axis, Object dtype) {
  std::vector<ConstView> inputs;
  std::vector<Dims> shapes;
  for (const Object x : call.entries(input_objects, "inputs"))
    shapes.push_back(inputs.emplace_back(call.input(x, "an input")).shape());
  const Dims shape = concat_shape(shapes, axis);
  const Type type = inputs.at(0).type();
  if (dtype.is_none() && std::ranges::count(inputs, type, &Layout::type) != std::ssize(inputs))
    call.argument("inputs").refuse(PyExc_TypeError, "have different types, so dtype must be given");
  const View y = call.result(layout_like(inputs[0], call.type(dtype, type), shape));
  void (*native)(std::span<const ConstView>, View, const ConcatOptions&) = concat;
  call.run(native, inputs, y, {call.context(), axis});
}

template <auto native>
void call_channel_shuffle(Call& call, Object x_object, std::int64_t groups, int axis) {
  const ConstView x = call.input(x_object, native == channel_shuffle ? "x" : "dy");
  const View y = call.result(layout_like(x, x.type()));
  call.run(native, x, y, {call.context(), groups, axis});
}

Slice slice_from(const Call& call, Object slice) {
  Py_ssize_t start = 0, stop = 0, step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) < 0) throw nb::python_error();
  if (step < 0) call.argument("subscript").refuse(PyExc_ValueError, "has the step ", step, ", which must be positive");
  return {start, stop, step};
}

/// Arrays have `__index__` as well, and a bool is a mask without axes.
bool is_position(Object entry) {
  if (PyLong_Check(entry.ptr())) return !PyBool_Check(entry.ptr());
  return !is_numpy(entry) && PyIndex_Check(entry.ptr()) != 0 && !nb::hasattr(entry, "__dlpack__");
}

Index index_from(Call& call, Object entry) {
  if (entry.is_none()) return new_axis;
  if (entry.is(Py_Ellipsis)) return ellipsis;
  if (PySlice_Check(entry.ptr())) return slice_from(call, entry);
  if (PyList_Check(entry.ptr()) || PyTuple_Check(entry.ptr()))
    return call.input(call.keep(index_array(entry)), "an index");
  if (!is_position(entry)) {
    const ConstView indices = call.input(entry, "an index");
    if (indices.type() == Type::i32 || indices.type() == Type::i64 || indices.type() == Type::boolean) return indices;
    call.argument("an index").refuse(PyExc_IndexError, "is ", indices.type(), ", but must be int32, int64 or bool");
  }
  const Py_ssize_t position = PyNumber_AsSsize_t(entry.ptr(), PyExc_IndexError);
  if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return position;
}

Subscript subscript_from(Call& call, Object value) {
  if (!PyTuple_Check(value.ptr())) return {index_from(call, value)};
  Subscript subscript;
  subscript.reserve(nb::len(value));
  for (const Object entry : nb::borrow<nb::tuple>(value)) subscript.push_back(index_from(call, entry));
  return subscript;
}

/// NumPy raises IndexError for any subscript that does not fit its array.
Dims selected_shape(const Dims& shape, const Subscript& subscript) try {
  return getitem_shape(shape, subscript);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::invalid_argument) throw;
  throw Error(ErrorKind::index_out_of_range, error.what());
}

void call_getitem(Call& call, Object x_object, Object subscript_object, Object errors) {
  const ConstView x = call.input(x_object, "x");
  const Subscript subscript = subscript_from(call, subscript_object);
  // Masks are counted only on the CPU, so on a GPU it is `out` that tells how many elements they select.
  const auto given = x.device() == Device::cpu() ? std::nullopt : call.shape_of_out();
  const View y = call.result({x.type(), given ? *given : selected_shape(x.shape(), subscript)});
  call.run(getitem, x, subscript, y, {call.context(), call.optional_updated(errors, "errors")});
}

void call_getitem_backward(Call& call, Object dy_object, Object subscript_object, Object shape, bool accumulate,
                           Object errors) {
  const ConstView dy = call.input(dy_object, "dy");
  const Subscript subscript = subscript_from(call, subscript_object);
  const View dx = call.result({dy.type(), dims_from(shape, call.argument("shape"), 1)});
  if (dx.device() == Device::cpu()) selected_shape(dx.shape(), subscript);
  call.run(getitem_backward, dy, subscript, dx,
           {call.context(), call.reads_results(accumulate, "accumulate"), call.optional_updated(errors, "errors")});
}

}  // namespace

void define_movement(nb::module_& module) {
  define(module, "copy", call_copy,
         "dst = epilogue(src), between any two layouts and types. `src` broadcasts to `out`.\n\n"
         "A value is rounded once, to nearest even. Into an integer type it saturates, and NaN becomes 0.",
         "src"_a, keywords, steps(), optional("dtype"));
  define_in_place(module, "transfer", call_transfer,
                  "dst = src, where one may be on the CPU and the other on a GPU. It waits until `dst` is complete.",
                  "src"_a, "dst"_a, keywords);
  define_in_place(module, "fill", call_fill, "dst = value, converted as by `copy`", "dst"_a, "value"_a, keywords);
  define(module, "concat", call_concat, "y = the inputs, end to end along `axis`", "inputs"_a, keywords, "axis"_a = 0,
         optional("dtype"));
  define(module, "channel_shuffle", call_channel_shuffle<channel_shuffle>,
         "y[i * groups + g] = x[g * channels / groups + i], along `axis`", "x"_a, "groups"_a, keywords, "axis"_a = 1);
  define(module, "channel_shuffle_backward", call_channel_shuffle<channel_shuffle_backward>,
         "Undoes `channel_shuffle` with the same options.", "dy"_a, "groups"_a, keywords, "axis"_a = 1);
  define(module, "getitem", call_getitem,
         "y = x[subscript], always as a copy. `numpy.s_[ids, :8, ..., -1]` writes a subscript.\n\n"
         "An index out of range raises IndexError, unless `errors` is a signed vector with an element for each array\n"
         "in the subscript. Then that array's element becomes -1, and what depends on the index is zero.",
         "x"_a, "subscript"_a.none(), keywords, optional("errors"));
  define(module, "getitem_backward", call_getitem_backward,
         "dx = zeros of `shape`, then dx[subscript] += dy, which sums over repeated indices\n\n"
         "`errors` is as in `getitem`; the elements of `dy` that depend on an index out of range are skipped.",
         "dy"_a, "subscript"_a.none(), "shape"_a, keywords, "accumulate"_a = false, optional("errors"));
}

}  // namespace tenon::python
