#pragma once

#include <atomic>

namespace tenon::onednn {

/// A `T` that one call after another fills in, so that none has to construct it or allocate for it.
template <class T>
class Reusable {
 public:
  /// Calls `use` with it, or with a new one while another thread has it.
  template <class Use>
  void lend(Use use) const {
    if (taken_.test_and_set(std::memory_order_acquire)) {
      T own;
      return use(own);
    }
    const struct Release {
      std::atomic_flag& taken;
      ~Release() { taken.clear(std::memory_order_release); }
    } release{taken_};
    use(value_);
  }

 private:
  mutable T value_;
  mutable std::atomic_flag taken_;
};

}  // namespace tenon::onednn
