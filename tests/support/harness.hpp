#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "support/draw.hpp"

namespace tenon::test {

struct Input {
  Layout layout;
  Array values;
};

struct Output {
  Layout layout;
  std::optional<Array> initial = {};  ///< NaN if absent.
};

/// Draws the floating-point tensors of one case: all dense and of one type, or each of its own type and layout.
class RealDraw {
 public:
  explicit RealDraw(Draw& draw) : draw_(draw), plain_(draw.flag()), shared_(any_type()) {}

  Layout layout(const Dims& shape) { return plain_ ? Layout(shared_, shape) : draw_.layout(any_type(), shape); }
  Input input(const Dims& shape) {
    const Layout drawn = layout(shape);
    return {drawn, random_reals(shape, drawn.type(), draw_.seed())};
  }

 private:
  Type any_type() { return draw_.one_of({Type::f32, Type::bf16, Type::f16}); }

  Draw& draw_;
  bool plain_;
  Type shared_;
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
