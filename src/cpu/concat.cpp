#include "cpu/concat.hpp"

#include "core/threads.hpp"
#include "cpu/copy.hpp"

namespace tenon::cpu {

// A copy of fewer elements hardly shares its work, so such inputs go to the threads whole.
constexpr int64_t least_shared_elements = 32768;

void concat(std::span<const ConstView> inputs, int axis, const View& y, const Context& context) {
  const auto copy_inputs = [&](int64_t begin, int64_t end, bool small) {
    int64_t start = 0;
    for (int64_t i = 0; i < end; start += inputs[i++].shape()[axis]) {
      const ConstView& input = inputs[i];
      if (i < begin || input.count() == 0 || (input.count() < least_shared_elements) != small) continue;
      void* const first = advance(y.data(), start * y.strides()[axis] * size_of(y.type()));
      copy(input, {first, Layout(y.type(), input.shape(), y.strides())}, context);
    }
  };
  copy_inputs(0, std::ssize(inputs), false);

  int64_t bytes = 0;
  for (const ConstView& input : inputs) {
    if (input.count() < least_shared_elements) bytes += input.count() * (size_of(input.type()) + size_of(y.type()));
  }
  parallel_for(threads_for(context, nanoseconds_to_move(bytes)), std::ssize(inputs),
               [&](int64_t begin, int64_t end) { copy_inputs(begin, end, true); });
}

}  // namespace tenon::cpu
