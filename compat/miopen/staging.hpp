#pragma once

#include <optional>
#include <vector>

#include "blend.hpp"
#include "layouts.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::miopen {

/// Whether floats cannot hold every value of `type`, so that arithmetic on it is done in doubles.
inline bool is_wide(Type type) { return type == Type::f64 || type == Type::i32 || type == Type::i64; }

inline const View* or_null(const std::optional<View>& view) { return view ? &*view : nullptr; }

/// y = alpha * x + beta * y, where a beta of 0 leaves y unread
void scale_add(Blend blend, const ConstView& x, const View& y, const Context& context);

/// The temporary tensors of one call. Where a client's tensor cannot be seen in the shape or the type that the engine
/// wants, one of them stands in for it.
class Staging {
 public:
  Staging(Device device, const Context& context) : device_(device), context_(context), scratch_(device, context) {}

  const Context& context() const { return context_; }

  /// `layout` has no gaps.
  View temporary(const Layout& layout);
  /// In the shape of `model` and the order of its memory.
  View temporary_like(const Layout& model, Type type) {
    return temporary(packed(type, model.shape(), memory_order(model)));
  }

  /// `tensor` in `shape`, which has as many elements, and in `type` if that is given.
  View input(const ConstView& tensor, const Dims& shape, std::optional<Type> type = {});
  /// The same for a result, which reaches `tensor` at `finish`.
  View output(const View& tensor, const Dims& shape, std::optional<Type> type = {});
  void finish();

  /// result = alpha * (what `compute(view)` writes) + beta * result, rounded once. It finishes the outputs.
  template <class Compute>
  void blend_into(const View& result, Blend blend, Compute compute) {
    const View raw = blend.is_plain() ? result : temporary_like(result, is_wide(result.type()) ? Type::f64 : Type::f32);
    compute(raw);
    finish();
    if (!blend.is_plain()) scale_add(blend, raw, result, context_);
  }

 private:
  struct Pending {
    View from;
    View to;
  };

  Device device_;
  const Context& context_;
  detail::DeviceScratch scratch_;
  std::vector<Pending> pending_;
};

}  // namespace tenon::miopen
