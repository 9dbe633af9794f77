#pragma once

// A per-channel parameter is a single element, a vector along a given axis, or broadcasts at the rank of its tensor.

#include <optional>

#include "tenon/view.hpp"

namespace tenon {

/// A negative axis counts from the end.
constexpr int from_start(int axis, int rank) { return axis < 0 ? axis + rank : axis; }

/// `axis` counted from the start. Throws unless `tensor` has it.
int checked_axis(const char* who, int axis, const char* tensor_name, const Dims& tensor);

/// The same for an axis of `x` whose positions must fit an i32, and which must have some.
int checked_search_axis(const char* who, int axis, const Dims& x);

/// A result for each line of `x` along `axis`, with a size of 1 there. Throws unless it has that, or lacks the axis.
View one_per_line(const char* who, const char* name, const View& result, const Dims& x, int axis);

/// Throws unless `parameter` is one of the three.
void check_parameter(const char* who, const char* name, const Layout& parameter, const char* tensor_name,
                     const Dims& tensor, std::optional<int> axis);

/// A checked parameter, with as many axes as its tensor.
Layout at_rank(const Layout& parameter, int rank, std::optional<int> axis);

template <class AnyView>
requires std::derived_from<AnyView, ConstView> AnyView at_rank(const AnyView& parameter, int rank,
                                                               std::optional<int> axis) {
  return {parameter.data(), at_rank(static_cast<const Layout&>(parameter), rank, axis), parameter.device()};
}

}  // namespace tenon
