#include "support/guarded_tensor.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "reference/convert.hpp"

namespace tenon::test {
namespace {

constexpr std::byte untouched{0xff};

int64_t page_size() { return sysconf(_SC_PAGESIZE); }

}  // namespace

GuardedTensor::GuardedTensor(const Layout& layout, Edge edge) : view_(nullptr, layout) {
  const int64_t size = size_of(layout.type());
  int64_t below = 0;
  int64_t above = 0;
  for (int axis = 0; layout.count() > 0 && axis < layout.rank(); ++axis) {
    const int64_t reach = (layout.shape()[axis] - 1) * layout.strides()[axis] * size;
    (reach < 0 ? below : above) += std::abs(reach);
  }
  span_ = layout.count() > 0 ? below + above + size : 0;

  const int64_t page = page_size();
  usable_ = (span_ + page - 1) / page * page;
  void* mapping = mmap(nullptr, usable_ + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_ = static_cast<std::byte*>(mapping);
  if (usable_ > 0 && mprotect(mapping_ + page, usable_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  std::fill_n(mapping_ + page, usable_, untouched);

  first_ = mapping_ + page + (edge == Edge::end ? usable_ - span_ : 0);
  view_ = View(first_ + below, layout);
}

GuardedTensor::GuardedTensor(const Layout& layout, const Array& values, Edge edge) : GuardedTensor(layout, edge) {
  assign(values);
}

GuardedTensor::~GuardedTensor() { munmap(mapping_, usable_ + 2 * page_size()); }

void GuardedTensor::for_each_element(const std::function<void(std::byte*)>& visit) const {
  for_each_index(view_.shape(), [&](const Dims& index) {
    int64_t offset = 0;
    for (int axis = 0; axis < index.size(); ++axis) offset += index[axis] * view_.strides()[axis];
    visit(static_cast<std::byte*>(view_.data()) + offset * size_of(view_.type()));
  });
}

void GuardedTensor::assign(const Array& values) {
  if (values.shape != view_.shape()) throw std::logic_error("the values do not have the tensor's shape");
  auto next = values.values.begin();
  for_each_element([&](std::byte* element) { reference::encode(*next++, element, view_.type()); });
}

Array GuardedTensor::read() const {
  Array values(view_.shape(), 0.0);
  auto next = values.values.begin();
  for_each_element([&](std::byte* element) { *next++ = reference::decode(element, view_.type()); });
  return values;
}

bool GuardedTensor::gaps_intact() const {
  std::byte* const usable = mapping_ + page_size();
  std::vector<std::byte> image(usable, usable + usable_);
  for_each_element(
      [&](std::byte* element) { std::fill_n(&image[element - usable], size_of(view_.type()), untouched); });
  return std::count(image.begin(), image.end(), untouched) == usable_;
}

}  // namespace tenon::test
