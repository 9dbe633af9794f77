#include "module.hpp"

#include "tenon/runtime.hpp"

namespace tenon::python {
namespace {

PyObject* exception_for(ErrorKind kind, PyObject* unsupported) {
  switch (kind) {
    case ErrorKind::invalid_argument:
      return PyExc_ValueError;
    case ErrorKind::unsupported:
      return unsupported;
    case ErrorKind::index_out_of_range:
      return PyExc_IndexError;
    case ErrorKind::out_of_memory:
      return PyExc_MemoryError;
    default:
      return PyExc_RuntimeError;
  }
}

void define_errors(nb::module_& module) {
  PyObject* unsupported = PyErr_NewExceptionWithDoc(
      "tenon.UnsupportedError", "The call makes sense, but Tenon does not offer it for these types or this device.",
      nb::make_tuple(Object(PyExc_TypeError), Object(PyExc_NotImplementedError)).ptr(), nullptr);
  module.attr("UnsupportedError") = Object(unsupported);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* payload) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          PyErr_SetString(exception_for(error.kind(), static_cast<PyObject*>(payload)), error.what());
        }
      },
      unsupported);
}

void define_runtime(nb::module_& module) {
  module.attr("__version__") = version();
  module.def("instruction_set", instruction_set,
             "The instruction set of the CPU kernels: the best that the CPU has and TENON_ISA allows.");
  module.def("cuda_device_count", cuda_device_count,
             "The number of NVIDIA GPUs. It is 0 without a GPU, a driver or Tenon's CUDA library.");
  module.def("release_memory", release_memory,
             "Frees the scratch memory that the calling thread keeps between calls, and the GPUs' idle scratch.");
}

}  // namespace
}  // namespace tenon::python

NB_MODULE(_core, module) {
  using namespace tenon::python;
  nb::set_leak_warnings(false);  // What a daemon thread still holds at the exit is no leak.
  import_arrays();
  import_classes();
  for (const auto define_part :
       {define_errors, define_runtime, define_products, define_convolutions, define_elementwise, define_gates,
        define_losses, define_movement, define_norms, define_reductions, define_rnns, define_windows})
    define_part(module);
}
