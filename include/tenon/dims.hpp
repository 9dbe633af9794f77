#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>

#include "tenon/export.hpp"

namespace tenon {

inline constexpr int max_rank = 12;

/// One number per axis: a shape or its strides. Growing past `max_rank` throws.
class TENON_API Dims {
 public:
  using value_type = std::int64_t;

  Dims() = default;
  Dims(std::initializer_list<std::int64_t> values) : Dims(values.begin(), values.end()) {}

  template <std::forward_iterator Iterator>
  Dims(Iterator first, Iterator last) {
    if (const auto count = std::distance(first, last); count > max_rank) refuse_rank(count);
    for (; first != last; ++first) values_[size_++] = static_cast<std::int64_t>(*first);
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }

  std::int64_t& operator[](int axis) { return values_[axis]; }
  std::int64_t operator[](int axis) const { return values_[axis]; }

  std::int64_t* begin() { return values_; }
  std::int64_t* end() { return values_ + size_; }
  const std::int64_t* begin() const { return values_; }
  const std::int64_t* end() const { return values_ + size_; }

  void push_back(std::int64_t value) {
    if (size_ == max_rank) refuse_rank(max_rank + 1);
    values_[size_++] = value;
  }

  friend bool operator==(const Dims& a, const Dims& b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

 private:
  [[noreturn]] static void refuse_rank(std::int64_t rank);

  std::int64_t values_[max_rank] = {};
  int size_ = 0;
};

/// Writes "32x1000", or "scalar" at rank 0.
TENON_API std::ostream& operator<<(std::ostream& out, const Dims& dims);

}  // namespace tenon
