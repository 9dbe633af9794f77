#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "support/array.hpp"

namespace tenon::test {

struct Input {
  Layout layout;
  Array values;
};

struct Output {
  Layout layout;
  std::optional<Array> initial = {};  ///< NaN if absent.
};

using Views = std::vector<View>;

/// Where `run_checked` runs its calls. This one is the CPU.
class TestDevice {
 public:
  virtual ~TestDevice() = default;

  /// A view on the device of what `host` holds.
  virtual View place(const ConstView& host) { return {const_cast<void*>(host.data()), host}; }
  /// Waits for the device, and brings all that was placed back to the host.
  virtual void finish() {}
};

TestDevice& test_device();
void set_test_device(TestDevice& device);
bool testing_the_cpu();

/// Runs `call(inputs, outputs)` several times, on fresh guarded tensors, and returns what the outputs held.
///
/// It throws if a promise breaks: if the outputs' bits depend on the thread count or on alignment, or if an input or a
/// gap is written. An access past either end of a tensor faults.
std::vector<Array> run_checked(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                               const std::function<void(const Views&, const Views&)>& call);

/// Sets OpenMP's thread count for a scope, and makes even the smallest work use all of them.
class ThreadScope {
 public:
  explicit ThreadScope(int threads);
  ~ThreadScope();

 private:
  int saved_;
};

}  // namespace tenon::test
