#pragma once

#include <cstdint>

#include "tenon/device.hpp"
#include "tenon/dims.hpp"
#include "tenon/error.hpp"
#include "tenon/export.hpp"
#include "tenon/types.hpp"

namespace tenon {

/// A tensor without its data. Element (i, j, ...) lies i * strides[0] + j * strides[1] + ... elements from the first.
///
/// Strides may be zero or negative. Negative sizes throw, as does a tensor of 2^60 bytes or more.
class TENON_API Layout {
 public:
  /// Dense, in row-major order.
  Layout(Type type, const Dims& shape);
  Layout(Type type, const Dims& shape, const Dims& strides);

  Type type() const { return type_; }
  int rank() const { return shape_.size(); }
  const Dims& shape() const { return shape_; }
  const Dims& strides() const { return strides_; }
  /// The number of elements.
  std::int64_t count() const { return count_; }

 private:
  Dims shape_;
  Dims strides_;
  std::int64_t count_;
  Type type_;
};

/// Someone else's memory, read-only. `data` points at element (0, 0, ...) and is aligned to an element.
class TENON_API ConstView : public Layout {
 public:
  ConstView(const void* data, const Layout& layout, Device device = {})
      : Layout(layout), data_(data), device_(device) {}

  template <class T>
  ConstView(const T* data, const Dims& shape) : Layout(type_of<T>, shape), data_(data) {}

  template <class T>
  ConstView(const T* data, const Dims& shape, const Dims& strides) : Layout(type_of<T>, shape, strides), data_(data) {}

  const void* data() const { return data_; }
  Device device() const { return device_; }

  /// Throws unless the elements are stored as `T`.
  template <class T>
  const T* data() const {
    if (type() != type_of<T>) refuse_type(type_of<T>);
    return static_cast<const T*>(data_);
  }

 private:
  [[noreturn]] void refuse_type(Type asked) const;

  const void* data_;
  Device device_;
};

/// Someone else's memory, writable.
class View : public ConstView {
 public:
  View(void* data, const Layout& layout, Device device = {}) : ConstView(data, layout, device) {}

  template <class T>
  requires(!std::is_const_v<T>) View(T* data, const Dims& shape) : ConstView(data, shape) {}

  template <class T>
  requires(!std::is_const_v<T>) View(T* data, const Dims& shape, const Dims& strides)
      : ConstView(data, shape, strides) {}

  void* data() const { return const_cast<void*>(ConstView::data()); }

  template <class T>
  T* data() const {
    return const_cast<T*>(ConstView::data<T>());
  }
};

}  // namespace tenon
