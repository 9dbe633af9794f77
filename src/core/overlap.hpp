#pragma once

#include "tenon/detail/overlap.hpp"

namespace tenon {

/// How far a tensor's lowest and highest bytes lie from its data pointer.
struct ByteSpan {
  std::int64_t first;
  std::int64_t last;

  bool meets(const ByteSpan& other) const { return first <= other.last && other.first <= last; }
};
ByteSpan span_of(const Layout& layout);
/// The same as addresses. Those of an empty view meet no others.
ByteSpan addresses_of(const ConstView& view);

// Both answers are exact, so interleaved views such as x[:, ::2] and x[:, 1::2] are told apart. The question is hard in
// general, though: strides so tangled that a bounded search cannot settle it count as overlapping.

using detail::overlaps_itself;

/// Whether `a` and `b` have a byte in common.
bool overlap(const ConstView& a, const ConstView& b);

/// Whether each element of `a` lies exactly on the same element of `b`.
bool coincide(const ConstView& a, const ConstView& b);

}  // namespace tenon
