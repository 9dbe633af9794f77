#include "staging.hpp"

#include "tenon/binary.hpp"
#include "tenon/copy.hpp"
#include "tenon/detail/scale_add.hpp"

namespace tenon::miopen {
namespace {

std::optional<View> in_place(const ConstView& tensor, const Dims& shape, std::optional<Type> type) {
  if (type && type != tensor.type()) return std::nullopt;
  if (shape == tensor.shape()) return seen_as(tensor, tensor);
  const std::optional<Layout> layout = reshaped(tensor, shape);
  return layout ? std::optional(seen_as(tensor, *layout)) : std::nullopt;
}

}  // namespace

void scale_add(Blend blend, const ConstView& x, const View& y, const Context& context) {
  if (blend.is_plain()) return copy(x, y, {context});
  if (is_wide(x.type()) || is_wide(y.type())) return detail::scale_add(blend.alpha, x, blend.beta, y, context);
  const Term terms[] = {{x, static_cast<float>(blend.alpha)}, {y, static_cast<float>(blend.beta)}};
  weighted_sum(std::span(terms, blend.beta == 0 ? 1 : 2), y, {context});
}

View Staging::temporary(const Layout& layout) {
  return {scratch_.take<char>(layout.count() * size_of(layout.type())), layout, device_};
}

View Staging::input(const ConstView& tensor, const Dims& shape, std::optional<Type> type) {
  if (const std::optional<View> view = in_place(tensor, shape, type)) return *view;
  const View copied = temporary({type.value_or(tensor.type()), shape});
  copy(tensor, seen_as(copied, {copied.type(), tensor.shape()}), {context_});
  return copied;
}

View Staging::output(const View& tensor, const Dims& shape, std::optional<Type> type) {
  if (const std::optional<View> view = in_place(tensor, shape, type)) return *view;
  const View result = temporary({type.value_or(tensor.type()), shape});
  pending_.push_back({seen_as(result, {result.type(), tensor.shape()}), tensor});
  return result;
}

void Staging::finish() {
  for (const auto& [from, to] : pending_) copy(from, to, {context_});
  pending_.clear();
}

}  // namespace tenon::miopen
