#include "cpu/pool_index.hpp"

#include "core/threads.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/pool_index.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

using std::int32_t;

// Small channels go to the kernel several at a time, to fill its vectors.
constexpr int64_t least_run = 256;

void renumber_pool_indices(const Slides& slides, bool to_image, const View& indices, const Context& context) {
  const int64_t count = indices.count();
  if (count == 0) return;
  const auto box_of = [&](int64_t Slide::*size) {
    const auto along = [&](int axis) { return static_cast<int32_t>(slides[axis].*size); };
    return IndexBox{along(0), along(1), along(2)};
  };
  Renumbering how = {box_of(&Slide::size), box_of(&Slide::inputs)};
  if (!to_image) std::swap(how.from, how.to);

  detail::Scratch scratch;
  const int64_t run = min(count, round_up(least_run, slides[0].outputs * slides[1].outputs * slides[2].outputs));
  int64_t inner = 1;
  for (int axis = spatial_axes - 1; axis >= 0; inner *= slides[axis--].outputs) {
    const Slide& slide = slides[axis];
    auto* shift = scratch.take<int32_t>(run);
    how.shifts[axis] = shift;
    for (int64_t output = 0; shift < how.shifts[axis] + run; output = output + 1 < slide.outputs ? output + 1 : 0) {
      const int64_t origin = output * slide.stride - slide.padding;
      shift = std::fill_n(shift, inner, static_cast<int32_t>(to_image ? origin : -origin));
    }
  }
  parallel_for(threads_for(context, count / 4), divide_up(count, run), [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * run; first < end * run; first += run) {
      kernels().pool_index.renumber(how, indices.data<int32_t>() + first, min(run, count - first));
    }
  });
}

}  // namespace tenon::cpu
