#include "cpu/dense.hpp"

#include <algorithm>

#include "cpu/copy.hpp"

namespace tenon::cpu {
namespace {

constexpr Context one_thread = {.max_threads = 1};

template <class T>
const T* values_of(const ConstView& view, detail::Scratch& scratch) {
  if (view.type() == type_of<T> && view.strides() == Layout(type_of<T>, view.shape()).strides()) return view.data<T>();
  T* const values = scratch.take<T>(view.count());
  copy(view, View(values, view.shape()), one_thread);
  return values;
}

}  // namespace

const float* floats_of(const ConstView* view, int64_t count, float absent, detail::Scratch& scratch) {
  if (view != nullptr) return values_of<float>(*view, scratch);
  auto* const values = scratch.take<float>(count);
  std::fill_n(values, count, absent);
  return values;
}

std::span<const int64_t> integers_of(const ConstView& view, detail::Scratch& scratch) {
  return {values_of<int64_t>(view, scratch), static_cast<std::size_t>(view.count())};
}

void write_floats(const float* values, const ConstView* output) {
  if (output == nullptr) return;
  copy(ConstView(values, output->shape()), View(const_cast<void*>(output->data()), *output), one_thread);
}

}  // namespace tenon::cpu
