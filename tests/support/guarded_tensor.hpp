#pragma once

#include <cstddef>
#include <vector>

#include "support/array.hpp"

namespace tenon::test {

/// Which end of a tensor touches a guard page. The two also differ in alignment.
enum class Edge { end, start };

/// A tensor between two pages that fault when touched. Its gaps, and its elements until assigned, are all ones in
/// binary: NaN in every float type.
class GuardedTensor {
 public:
  explicit GuardedTensor(const Layout& layout, Edge edge = Edge::end);
  GuardedTensor(const Layout& layout, const Array& values, Edge edge = Edge::end);
  ~GuardedTensor();
  GuardedTensor(const GuardedTensor&) = delete;
  GuardedTensor& operator=(const GuardedTensor&) = delete;

  const View& view() const { return view_; }
  operator View() const { return view_; }

  void assign(const Array& values);
  Array read() const;

  /// Every byte from the lowest element to the highest.
  std::vector<std::byte> bytes() const { return {first_, first_ + span_}; }

  /// Whether all accessible bytes outside the elements are as they began.
  bool gaps_intact() const;

 private:
  void for_each_element(const std::function<void(std::byte*)>& visit) const;

  std::byte* mapping_;
  int64_t usable_;
  std::byte* first_;
  int64_t span_;
  View view_;
};

}  // namespace tenon::test
