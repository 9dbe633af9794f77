#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "tenon/context.hpp"
#include "tenon/tensor.hpp"
#include "tenon/view.hpp"

namespace tenon {

/// `start:stop:step`. Negative bounds count from the end, bounds past an end are clamped, and `step` is positive.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};

/// `...`: as many whole axes as the other entries leave.
struct Ellipsis {};
inline constexpr Ellipsis ellipsis;

/// `None`: a new axis of length 1.
struct NewAxis {};
inline constexpr NewAxis new_axis;

/// One entry of a subscript. A tensor holds i32 or i64 indices, or is a `boolean` mask over as many axes as it has.
class Index {
 public:
  using Value = std::variant<std::int64_t, Slice, Ellipsis, NewAxis, ConstView>;

  template <std::integral Integer>
  requires(!std::same_as<Integer, bool>) Index(Integer position) : value_(static_cast<std::int64_t>(position)) {}
  Index(const Slice& slice) : value_(slice) {}
  Index(Ellipsis entry) : value_(entry) {}
  Index(NewAxis entry) : value_(entry) {}
  Index(const ConstView& tensor) : value_(tensor) {}
  Index(const Tensor& tensor) : value_(tensor.view()) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

/// What stands between the brackets of PyTorch's `x[...]`: `{ids, Slice{.stop = 8}, ellipsis, -1}`.
using Subscript = std::vector<Index>;

struct GetitemOptions {
  Context context = {};
  /// A signed vector with one element for each tensor in the subscript. Without it a value out of range throws
  /// `index_out_of_range`. With it, that tensor's element becomes -1, and what depends on the value is zero in `y`.
  /// The other elements are left as they are.
  std::optional<View> errors = {};
};

struct GetitemBackwardOptions {
  Context context = {};
  /// Adds to `dx` instead of overwriting it. Elements that receive nothing keep their bits.
  bool accumulate = false;
  /// As for `getitem`. The elements of `dy` that depend on a value out of range are skipped.
  std::optional<View> errors = {};
};

/// The shape of `x[subscript]` for an `x` of `shape`. It reads no indices, but counts the true elements of masks.
TENON_API Dims getitem_shape(const Dims& shape, const Subscript& subscript);

/// y = x[subscript]
///
/// `x` and `y` have one type: f32, f64, bf16 or f16.
TENON_API void getitem(ConstView x, const Subscript& subscript, View y, const GetitemOptions& options = {});

/// dx = 0, then dx[subscript] += dy
///
/// Elements that the subscript names more than once get the sum, computed in f32 (f64 for f64) and rounded once.
TENON_API void getitem_backward(ConstView dy, const Subscript& subscript, View dx,
                                const GetitemBackwardOptions& options = {});

}  // namespace tenon
