#include "cpu/convolution/pixel_blocks.hpp"

#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {
namespace {

/// One of `shares` even parts of [0, count).
Range share_of(int64_t count, int64_t shares, int64_t share) {
  return {count * share / shares, count * (share + 1) / shares - count * share / shares};
}

}  // namespace

PixelBlocks::PixelBlocks(const Box& all, int64_t most, int64_t shares) : all_(all) {
  most = min(most, divide_up(all.count(), shares));
  int64_t inner = 1;
  for (; axis_ > 0 && inner * all[axis_].size <= most; --axis_) inner *= all[axis_].size;
  const int64_t size = all[axis_].size;
  const int64_t outer = all.count() / (inner * size);
  parts_ = divide_up(size, max(most / inner, 1));
  while (parts_ < size && outer * parts_ % shares != 0 && outer * parts_ < 16 * shares) ++parts_;
  count_ = outer * parts_;
}

Box PixelBlocks::operator[](int64_t index) const {
  Box box = all_;
  const int64_t size = all_[axis_].size;
  const auto start_of = [&](int64_t part) { return divide_up(part * size, parts_); };
  const int64_t part = index % parts_;
  box[axis_] = {start_of(part), start_of(part + 1) - start_of(part)};
  index /= parts_;
  for (int axis = axis_ - 1; axis >= 0; index /= all_[axis--].size) box[axis] = {index % all_[axis].size, 1};
  return box;
}

ShareGrid ShareGrid::cheapest(int threads, int64_t pixels, int64_t panels, FunctionRef<double(int64_t, int64_t)> cost) {
  ShareGrid best;
  double least = 0;
  for (int64_t across = 1; across <= min(threads, panels); ++across) {
    const int64_t down = min(threads / across, pixels);
    const double largest = cost(divide_up(pixels, down), divide_up(panels, across));
    if (across > 1 && largest >= least) continue;
    least = largest;
    best = {down, across};
  }
  return best;
}

Range ShareGrid::blocks(int64_t share, int64_t all) const { return share_of(all, down, share / across); }

Range ShareGrid::panels(int64_t share, int64_t all) const { return share_of(all, across, share % across); }

Box window_of(const Convolution& convolution, const Box& block, const Box& taps) {
  Box window;
  for (int axis = 0; axis < image_axes; ++axis) {
    window[axis] = reach_of(convolution.sweeps[axis], convolution.transposed, block[axis], taps[axis]);
  }
  return window;
}

Lookahead lookahead_to(const Image& image, const Box& box, Range channels) {
  if (box.count() == 0) return {};
  const PixelRuns runs = runs_of(box, &image, 1, true);
  return lookahead_for({image.from(box, channels.begin).data, image.along[runs.axis], image.channel, image.type},
                       runs.length, channels.size);
}

}  // namespace tenon::cpu
