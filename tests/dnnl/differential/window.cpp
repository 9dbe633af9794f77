#include "window.hpp"

namespace differential {

Window::Window(Trial& trial, int axes, bool dilated, bool transposed) : rank(axes) {
  const bool pointwise = trial.one_in(6);
  const bool usual = trial.one_in(3);
  for (int axis = 0; axis < rank; ++axis) {
    const int taps = pointwise ? 1 : usual ? 3 : trial.integer(1, rank == 3 ? 3 : 5);
    const int stride = trial.one_of({1, 1, 1, 2, 2, usual ? 1 : 3});
    const int gap = dilated ? trial.integer(0, 2) : 0;
    const int span = (taps - 1) * (gap + 1) + 1;
    const auto draw_padding = [&] { return trial.one_in(40) ? trial.one_of({-1, span}) : trial.integer(0, span / 2); };
    const int before = draw_padding();
    const int after = draw_padding();
    const int size = std::max(span - before - after, 1) + trial.integer(0, rank == 1 ? 30 : rank == 2 ? 9 : 3);
    const int positions = (size + before + after - span) / stride + 1;
    for (int start = -before; start < positions * stride - before; start += stride) {
      const int first = start >= 0 ? start : start + (gap - start) / (gap + 1) * (gap + 1);
      misses_image |= first >= size || first >= start + span;
    }
    inputs.push_back(transposed ? positions : size);
    outputs.push_back(transposed ? size : positions);
    kernel.push_back(taps);
    strides.push_back(stride);
    gaps.push_back(gap);
    padding_before.push_back(before);
    padding_after.push_back(after);
  }
  if (trial.errs()) {
    trial.allow(known::mismatched_shapes);
    Dims& list = *trial.one_of({&strides, &padding_before, &padding_after});
    list[0] += trial.one_of({-4, 4});
  }
  for (int axis = 0; axis < rank; ++axis)
    trial.allow(known::negative_padding, padding_before[axis] < 0 || padding_after[axis] + strides[axis] <= 0);
  trial.say("kernel", kernel);
  trial.say("strides", strides);
  if (dilated) trial.say("gaps", gaps);
  trial.say("before", padding_before);
  trial.say("after", padding_after);
  for (Dims* list : {&kernel, &strides, &gaps, &padding_before, &padding_after}) list->resize(DNNL_MAX_NDIMS);
}

}  // namespace differential
