#include "core/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/math.hpp"

namespace tenon {
namespace {

/// The set of all sums of `stride * n` over its terms, each with its own `n` in [0, most].
class Sums {
 public:
  void add(int64_t stride, int64_t most) {
    if (stride == 0 || most == 0) return;
    Term* const end = terms_ + size_;
    Term* const place = std::find_if(terms_, end, [&](const Term& term) { return term.stride >= stride; });
    if (place != end && place->stride == stride) {
      place->most += most;
    } else {
      std::move_backward(place, end, end + 1);
      *place = {stride, most};
      ++size_;
    }
    largest_ += stride * most;
  }

  bool may_reach(int64_t low, int64_t high) {
    int64_t divisor = 0;
    for (int i = 0; i < size_; ++i) divisor = std::gcd(divisor, terms_[i].stride);
    if (divisor > 0 && round_up(max(low, 0), divisor) > high) return false;
    return search(size_, largest_, low, high);
  }

 private:
  // About a millisecond of searching.
  static constexpr int step_limit = 100'000;

  struct Term {
    int64_t stride;
    int64_t most;
  };

  // Tries each multiple of the largest stride that the smaller terms, which total at most `rest`, could complete.
  bool search(int terms, int64_t largest, int64_t low, int64_t high) {
    if (high < 0 || low > largest) return false;
    if (low <= 0 || ++steps_ > step_limit) return true;
    const auto [stride, most] = terms_[terms - 1];
    const int64_t rest = largest - stride * most;
    for (int64_t n = divide_up(max(low - rest, 0), stride); n <= min(most, high / stride); ++n) {
      if (search(terms - 1, rest, low - n * stride, high - n * stride)) return true;
    }
    return false;
  }

  Term terms_[2 * max_rank] = {};
  int size_ = 0;
  int steps_ = 0;
  int64_t largest_ = 0;
};

}  // namespace

ByteSpan span_of(const Layout& layout) {
  const int64_t size = size_of(layout.type());
  ByteSpan span = {0, size - 1};
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const int64_t reach = (layout.shape()[axis] - 1) * layout.strides()[axis] * size;
    span.first += min(reach, 0);
    span.last += max(reach, 0);
  }
  return span;
}

ByteSpan addresses_of(const ConstView& view) {
  if (view.count() == 0) return {INT64_MAX, INT64_MIN};
  const auto start = reinterpret_cast<std::intptr_t>(view.data());
  const ByteSpan span = span_of(view);
  return {start + span.first, start + span.last};
}

bool detail::overlaps_itself(const Layout& layout) {
  if (layout.count() <= 1) return false;
  struct Axis {
    int64_t stride;
    int64_t last;
  } axes[max_rank];
  int rank = 0;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] == 1) continue;
    const Axis next{std::abs(layout.strides()[axis]), layout.shape()[axis] - 1};
    int place = rank++;
    for (; place > 0 && axes[place - 1].stride > next.stride; --place) axes[place] = axes[place - 1];
    axes[place] = next;
  }

  // Two elements collide if some steps along one axis can be undone along the axes of smaller stride.
  int64_t reach = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const auto [stride, last] = axes[axis];
    if (stride <= reach) {
      Sums sums;
      sums.add(stride, last - 1);
      for (int inner = 0; inner < axis; ++inner) sums.add(axes[inner].stride, 2 * axes[inner].last);
      if (sums.may_reach(reach - stride, reach - stride)) return true;
    }
    reach += stride * last;
  }
  return false;
}

bool overlap(const ConstView& a, const ConstView& b) {
  const ByteSpan in_a = addresses_of(a);
  const ByteSpan in_b = addresses_of(b);
  if (!in_a.meets(in_b)) return false;

  // Walking up from a's first byte and down from b's last, the two walks must meet.
  Sums sums;
  for (const ConstView* view : {&a, &b}) {
    for (int axis = 0; axis < view->rank(); ++axis) {
      const int64_t last = view->shape()[axis] - 1;
      if (last > 0) sums.add(std::abs(view->strides()[axis]) * size_of(view->type()), last);
    }
  }
  const int64_t distance = in_b.last - in_a.first;
  return sums.may_reach(distance - (size_of(a.type()) - 1) - (size_of(b.type()) - 1), distance);
}

bool coincide(const ConstView& a, const ConstView& b) {
  if (a.data() != b.data() || size_of(a.type()) != size_of(b.type()) || a.shape() != b.shape()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape()[axis] > 1 && a.strides()[axis] != b.strides()[axis]) return false;
  }
  return true;
}

}  // namespace tenon
