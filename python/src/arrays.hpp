#pragma once

// Python's arrays as views, and new arrays. NumPy's are handled here; tenon/_arrays.py knows the other libraries.

#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

#include "tenon/detail/fail.hpp"
#include "tenon/view.hpp"

namespace tenon::python {

namespace nb = nanobind;

/// What an error message is about.
struct Argument {
  const char* function;
  const char* name;

  /// Raises `exception`, which reads "function: name parts...".
  template <class... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(PyObject* exception, const Parts&... parts) const {
    PyErr_SetString(exception, detail::text(function, ": ", name, " ", parts...).c_str());
    throw nb::python_error();
  }

  [[noreturn]] void refuse_class(nb::handle value, const char* expected) const {
    refuse(PyExc_TypeError, "must be ", expected, ", not ", Py_TYPE(value.ptr())->tp_name);
  }
};

/// A `cudaStream_t`, as Python's libraries pass it around.
using Stream = std::optional<std::uintptr_t>;

/// The objects that must live as long as a call's views.
using Owners = std::vector<nb::object>;

enum class Access { read, write };

/// Loads NumPy and tenon._arrays, which everything below needs.
void import_arrays();

bool is_numpy(nb::handle array);

/// The memory of `array`. On a GPU it is ready for work on `stream`, or else on its library's current stream.
View view_of(nb::handle array, const Argument& argument, Access access, Stream stream, Owners& owners);

/// The stream that the library of `array`, which is on a GPU, queues its work on.
std::uintptr_t current_stream(nb::handle array);

/// The type that a dtype of any library, or its name, stands for.
Type type_from(nb::handle dtype, const Argument& argument);

/// A dense layout of `shape` whose axes lie in memory in the order of those of `model`, if it has the same rank.
Layout layout_like(const Layout& model, Type type, const Dims& shape);

struct NewArray {
  nb::object array;
  void* data;
  /// The memory is Tenon's, and `adopt` has yet to make it an array of the caller's kind.
  bool foreign = false;
};

/// An uninitialised dense array, of the kind of `model` and on its `device`.
NewArray allocate(nb::handle model, Device device, const Layout& layout);

/// A `foreign` array as one of the kind of `model`. This comes last, as a library may copy what it is given.
nb::object adopt(nb::handle model, nb::handle array);

/// A list that stands in a subscript, as an array.
nb::object index_array(nb::handle values);

nb::tuple tuple_of(const Dims& dims);

}  // namespace tenon::python
