#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>

#include "gil.hpp"
#include "tenon/tensor.hpp"

namespace tenon::python {
namespace {

struct TypeNames {
  Type type;
  const char* name;
  int numpy;
  nb::dlpack::dtype dlpack;
};

constexpr nb::dlpack::dtype dlpack_type(nb::dlpack::dtype_code code, std::uint8_t bits) {
  return {static_cast<std::uint8_t>(code), bits, 1};
}

constexpr std::array<TypeNames, 9> types = {{
    {Type::f32, "float32", NPY_FLOAT32, nb::dtype<float>()},
    {Type::f64, "float64", NPY_FLOAT64, nb::dtype<double>()},
    {Type::bf16, "bfloat16", NPY_USERDEF, dlpack_type(nb::dlpack::dtype_code::Bfloat, 16)},
    {Type::f16, "float16", NPY_FLOAT16, dlpack_type(nb::dlpack::dtype_code::Float, 16)},
    {Type::i64, "int64", NPY_INT64, nb::dtype<std::int64_t>()},
    {Type::i32, "int32", NPY_INT32, nb::dtype<std::int32_t>()},
    {Type::i8, "int8", NPY_INT8, nb::dtype<std::int8_t>()},
    {Type::u8, "uint8", NPY_UINT8, nb::dtype<std::uint8_t>()},
    {Type::boolean, "bool", NPY_BOOL, nb::dtype<bool>()},
}};

// Modules are never unloaded, so this is never released.
nb::handle libraries;

/// Calls a function of tenon/_arrays.py.
template <class... Arguments>
nb::object ask(const char* name, const Arguments&... arguments) {
  const nb::object function = libraries.attr(name);
  const nb::tuple all = nb::make_tuple(arguments...);
  PyObject* answer = waiting_for_gil([&] { return PyObject_CallObject(function.ptr(), all.ptr()); });
  if (answer == nullptr) throw nb::python_error();
  return nb::steal(answer);
}

const TypeNames& names_of(Type type) { return *std::ranges::find(types, type, &TypeNames::type); }

[[noreturn]] void refuse_dtype(const Argument& argument, nb::handle dtype) {
  argument.refuse(PyExc_TypeError, "has the type ", nb::str(dtype).c_str(),
                  ", but Tenon's types are float32, float64, bfloat16, float16, int64, int32, int8, uint8 and bool");
}

Type numpy_type(PyArrayObject* array, const Argument& argument) {
  const PyArray_Descr* dtype = PyArray_DESCR(array);
  if (PyArray_ISNOTSWAPPED(array)) {
    if (dtype->type_num < NPY_USERDEF) {
      const int number = dtype->type_num == NPY_LONGLONG ? NPY_INT64 : dtype->type_num;
      if (const auto* names = std::ranges::find(types, number, &TypeNames::numpy); names != types.end())
        return names->type;
    } else if (std::string_view(dtype->typeobj->tp_name) == "ml_dtypes.bfloat16") {
      return Type::bf16;
    }
  }
  refuse_dtype(argument, reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
}

void require_rank(std::size_t rank, const Argument& argument) {
  if (rank > max_rank) argument.refuse(PyExc_ValueError, "has ", rank, " axes, but the limit is ", max_rank);
}

View numpy_view(nb::handle object, const Argument& argument, Access access) {
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const Type type = numpy_type(array, argument);
  if (access == Access::write && !PyArray_ISWRITEABLE(array)) argument.refuse(PyExc_ValueError, "is read-only");
  if (!PyArray_ISALIGNED(array)) argument.refuse(PyExc_ValueError, "is not aligned to its elements");
  const int rank = PyArray_NDIM(array);
  require_rank(rank, argument);
  Dims shape, strides;
  const int size_bits = std::countr_zero(static_cast<unsigned>(size_of(type)));
  for (int axis = 0; axis < rank; ++axis) {
    shape.push_back(PyArray_DIM(array, axis));
    strides.push_back(PyArray_STRIDE(array, axis) >> size_bits);
  }
  return {PyArray_DATA(array), Layout(type, shape, strides)};
}

/// Consumes `capsule`. What is added to `owners` holds its memory.
View dlpack_view(nb::handle capsule, nb::handle array, const Argument& argument, Access access, Owners& owners) {
  using Tensor = nb::ndarray<nb::ro>;
  auto owner = std::make_unique<Tensor>();
  if (access == Access::read) {
    if (!nb::try_cast(capsule, *owner, false)) argument.refuse_class(array, "an array that DLPack can describe");
  } else {
    nb::ndarray<> writable;
    if (!nb::try_cast(capsule, writable, false)) argument.refuse(PyExc_ValueError, "is read-only");
    *owner = Tensor(writable);
  }
  const Tensor& tensor = *owner;
  owners.push_back(nb::capsule(owner.release(), [](void* held) noexcept { delete static_cast<Tensor*>(held); }));

  const auto* names = std::ranges::find(types, tensor.dtype(), &TypeNames::dlpack);
  if (names == types.end()) refuse_dtype(argument, nb::getattr(array, "dtype", nb::str("of another library")));
  require_rank(tensor.ndim(), argument);
  const int place = tensor.device_type();
  const bool on_gpu = place == nb::device::cuda::value || place == nb::device::cuda_managed::value;
  if (!on_gpu && place != nb::device::cpu::value && place != nb::device::cuda_host::value)
    argument.refuse(PyExc_ValueError, "is on a device of DLPack's type ", place, ", neither a CPU nor an NVIDIA GPU");
  const Layout layout(names->type, {tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()},
                      {tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()});
  return {const_cast<void*>(tensor.data()), layout, on_gpu ? Device::cuda(tensor.device_id()) : Device::cpu()};
}

NewArray new_numpy(const Layout& layout) {
  const Type type = layout.type();
  PyArray_Descr* dtype = type == Type::bf16 ? reinterpret_cast<PyArray_Descr*>(ask("numpy_bfloat16").release().ptr())
                                            : PyArray_DescrFromType(names_of(type).numpy);
  std::array<npy_intp, max_rank> strides;
  for (int axis = 0; axis < layout.rank(); ++axis) strides[axis] = layout.strides()[axis] * size_of(type);
  nb::object array = nb::steal(PyArray_NewFromDescr(&PyArray_Type, dtype, layout.rank(), layout.shape().begin(),
                                                    strides.data(), nullptr, 0, nullptr));
  if (!array.is_valid()) throw nb::python_error();
  void* data = PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr()));
  return {std::move(array), data};
}

NewArray new_foreign(const Layout& layout, Device device) {
  auto memory = std::make_unique<Tensor>(layout.type(), layout.shape(), device);
  void* data = memory->view().data();
  const nb::capsule owner(memory.release(), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  const std::vector<std::size_t> shape(layout.shape().begin(), layout.shape().end());
  const int place = device == Device::cpu() ? nb::device::cpu::value : nb::device::cuda::value;
  const nb::ndarray<nb::array_api> array(data, shape.size(), shape.data(), owner, layout.strides().begin(),
                                         names_of(layout.type()).dlpack, place, device.index);
  return {nb::cast(array), data, true};
}

}  // namespace

void import_arrays() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  libraries = nb::module_::import_("tenon._arrays").release();
}

bool is_numpy(nb::handle array) { return PyArray_Check(array.ptr()); }

View view_of(nb::handle array, const Argument& argument, Access access, Stream stream, Owners& owners) {
  if (is_numpy(array)) return numpy_view(array, argument, access);
  const nb::object exported = ask("export", array, stream, argument.function, argument.name);
  if (!is_numpy(exported)) return dlpack_view(exported, array, argument, access, owners);
  owners.push_back(exported);
  return numpy_view(exported, argument, access);
}

std::uintptr_t current_stream(nb::handle array) { return nb::cast<std::uintptr_t>(ask("current_stream", array)); }

Type type_from(nb::handle dtype, const Argument& argument) {
  const nb::str name(ask("type_name", dtype));
  const auto* names = std::ranges::find(types, std::string_view(name.c_str()), &TypeNames::name);
  if (names == types.end()) refuse_dtype(argument, name);
  return names->type;
}

Layout layout_like(const Layout& model, Type type, const Dims& shape) {
  Layout layout(type, shape);
  const int rank = shape.size();
  if (model.rank() != rank || layout.count() == 0) return layout;

  // The stride of an axis that is never stepped along means nothing, so the two usual orders get the first try.
  const auto step = [&](int axis) { return model.shape()[axis] > 1 ? std::abs(model.strides()[axis]) : 0; };
  std::array<int, max_rank> axes;
  std::iota(axes.begin(), axes.end(), 0);
  const std::span order(axes.data(), rank);
  const auto fits = [&] {
    std::int64_t outer = INT64_MAX;
    return std::ranges::all_of(
        order, [&](int axis) { return step(axis) == 0 || step(axis) <= std::exchange(outer, step(axis)); });
  };
  if (fits()) return layout;
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  if (!fits()) std::ranges::stable_sort(order, std::greater(), step);

  Dims strides = shape;
  std::int64_t inner = 1;
  for (int place = rank - 1; place >= 0; --place)
    strides[order[place]] = std::exchange(inner, inner * shape[order[place]]);
  layout = {type, shape, strides};
  return layout;
}

NewArray allocate(nb::handle model, Device device, const Layout& layout) {
  if (!model.is_valid() || is_numpy(model) || !nb::hasattr(model, "__dlpack__")) return new_numpy(layout);
  nb::object array =
      ask("empty", model, tuple_of(layout.shape()), tuple_of(layout.strides()), names_of(layout.type()).name);
  if (array.is_none()) return new_foreign(layout, device);
  return {array[0], reinterpret_cast<void*>(nb::cast<std::uintptr_t>(array[1]))};
}

nb::object adopt(nb::handle model, nb::handle array) { return ask("adopt", model, array); }

nb::object index_array(nb::handle values) { return ask("index_array", values); }

nb::tuple tuple_of(const Dims& dims) {
  nb::list list;
  for (const std::int64_t size : dims) list.append(size);
  return nb::tuple(list);
}

}  // namespace tenon::python
