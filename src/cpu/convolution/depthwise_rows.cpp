#include "cpu/convolution/depthwise_rows.hpp"

namespace tenon::cpu {
namespace {

/// Calls `visit(tap, read)` for each tap of position p that reads inside `src`.
template <class Visit>
void for_each_tap(const Sweep& sweep, bool transposed, int64_t p, Visit visit) {
  for (int64_t tap = 0; tap < sweep.taps; ++tap) {
    const int64_t offset = tap * sweep.dilation - sweep.padding;
    int64_t read = transposed ? p - offset : p * sweep.stride + offset;
    if (transposed && sweep.stride > 1) read = read % sweep.stride == 0 ? read / sweep.stride : -1;
    if (read >= 0 && read < sweep.reads) visit(tap, read);
  }
}

}  // namespace

BoxGrid::BoxGrid(const Box& all, const PerAxis<int64_t>& wanted, FunctionRef<bool(const Box&)> fit)
    : all_(all), largest_(all) {
  for (const PerAxis<int64_t>& least : {wanted, PerAxis<int64_t>{1, 1, 1, 1}}) {
    for (int axis = 0; axis < image_axes; ++axis) {
      int64_t& size = largest_[axis].size;
      while (size > least[axis] && !fit(largest_)) size = max(size * 3 / 4, least[axis]);
    }
  }
  for (int axis = 0; axis < image_axes; ++axis) {
    parts_[axis].size = divide_up(all[axis].size, largest_[axis].size);
    largest_[axis].size = divide_up(all[axis].size, parts_[axis].size);
  }
}

Box BoxGrid::operator[](int64_t index) const {
  Box box;
  for (int axis = width_axis; axis >= 0; index /= parts_[axis--].size) {
    box[axis] = all_[axis].part(index % parts_[axis].size * largest_[axis].size, largest_[axis].size);
  }
  return box;
}

Box largest_window(const Convolution& convolution, const Box& block) {
  Box window;
  for (int axis = 0; axis < image_axes; ++axis) {
    const Sweep& sweep = convolution.sweeps[axis];
    window[axis] = {0, largest_reach(sweep, convolution.transposed, block[axis].size, sweep.taps)};
  }
  return window;
}

RowList::RowList(const Convolution& convolution, const Box& largest, int64_t inputs, detail::Scratch& scratch)
    : convolution_(convolution),
      inputs_(inputs),
      rows_(scratch.take<PixelRow>(largest.count() / largest[width_axis].size)),
      lines_(scratch.take<TapLine>(room(convolution, largest, inputs))) {}

std::span<const PixelRow> RowList::list(const Box& block, const Box& window, const Image& src, const Image& dst,
                                        int64_t weights_step) {
  bool is_listed = block[0].size == listed_[0].size;
  for (int axis = 1; axis < image_axes; ++axis) {
    is_listed = is_listed && block[axis].begin == listed_[axis].begin && block[axis].size == listed_[axis].size;
  }
  if (is_listed) return {rows_, rows_ + block.count() / block[width_axis].size};
  listed_ = block;

  const PerAxis<Sweep>& sweeps = convolution_.sweeps;
  PixelRow* row = rows_;
  TapLine* line = lines_;
  Box starts = block;
  starts[width_axis].size = 1;
  for_each_pixel(starts, [&](const Box& at) {
    const auto along = [&](int axis, auto visit) {
      for_each_tap(sweeps[axis], convolution_.transposed, at[axis].begin,
                   [&](int64_t tap, int64_t read) { visit(tap, (read - window[axis].begin) * src.along[axis]); });
    };
    *row = {.dst = 0, .lines = line};
    for (int axis = 0; axis < width_axis; ++axis) row->dst += (at[axis].begin - block[axis].begin) * dst.along[axis];
    along(0, [&](int64_t /*tap*/, int64_t image) {
      along(1, [&](int64_t outer_tap, int64_t plane) {
        along(2, [&](int64_t tap, int64_t offset) {
          const int64_t first = (outer_tap * sweeps[2].taps + tap) * sweeps[width_axis].taps * inputs_;
          for (int64_t i = 0; i < inputs_; ++i) *line++ = {image + plane + offset + i, (first + i) * weights_step};
        });
      });
    });
    row++->lines_end = line;
  });
  return {rows_, row};
}

Range positions_in(const Phase& phase, Range range) {
  const auto first_from = [&](int64_t position) { return divide_up(position - phase.first, phase.step); };
  return {first_from(range.begin), first_from(range.begin + range.size) - first_from(range.begin)};
}

}  // namespace tenon::cpu
