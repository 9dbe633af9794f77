#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace tenon::python {

/// Calls a function of Python's C API that may wait for the GIL.
///
/// At its exit, Python before 3.14 ends a daemon thread that waits for the GIL by unwinding it, and that aborts the
/// process at the first `noexcept` frame. The thread sleeps instead, as it does in later versions.
template <class Function>
auto waiting_for_gil(Function function) noexcept {
  try {
    return function();
  } catch (...) {
    while (true) pause();
  }
}

/// Lets other Python threads run for as long as it lives.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    waiting_for_gil([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

}  // namespace tenon::python
