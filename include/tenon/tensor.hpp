#pragma once

#include <memory>

#include "tenon/view.hpp"

namespace tenon {

/// A dense row-major tensor that owns its memory. It moves, but only `copy` copies it.
class TENON_API Tensor {
 public:
  /// The elements start with no particular value.
  Tensor(Type type, const Dims& shape, Device device = {});

  Type type() const { return view_.type(); }
  const Dims& shape() const { return view_.shape(); }
  std::int64_t count() const { return view_.count(); }
  Device device() const { return view_.device(); }

  View view() { return view_; }
  ConstView view() const { return view_; }
  operator View() { return view_; }
  operator ConstView() const { return view_; }

  /// Throws unless the elements are stored as `T`.
  template <class T>
  T* data() {
    return view_.data<T>();
  }
  template <class T>
  const T* data() const {
    return view_.data<T>();
  }

 private:
  struct Release {
    Device device;
    TENON_API void operator()(void* memory) const noexcept;
  };

  std::unique_ptr<void, Release> memory_;
  View view_;
};

}  // namespace tenon
