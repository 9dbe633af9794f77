#include "cpu/convolution/weight_gradient_planes.hpp"

#include <algorithm>
#include <numeric>

namespace tenon::cpu {

SourcePlanes::SourcePlanes(const Convolution& convolution, const Box& taps, const Box& largest)
    : convolution_(convolution), taps_(taps) {
  int64_t words = 1;
  for (int axis = image_axes - 1; axis >= 0; --axis) {
    const Sweep& sweep = convolution.sweeps[axis];
    const int64_t common = std::gcd(sweep.stride, sweep.dilation);
    Strands& strands = strands_[axis];
    strands.shift = sweep.dilation / common;
    strands.count = strands.shift >= largest[axis].size ? taps[axis].size : min(taps[axis].size, sweep.stride / common);
    along_[axis] = words;
    words *= largest[axis].size + (taps[axis].size - 1) / strands.count * strands.shift;
  }
  for (int axis = image_axes - 1; axis >= 0; words *= strands_[axis--].count) strands_[axis].stride = words;
  plane_ = spread_stride(words + line_words);
}

int64_t SourcePlanes::offset_of(const Box& tap) const {
  int64_t offset = 0;
  for (int axis = 0; axis < image_axes; ++axis) {
    const Strands& strands = strands_[axis];
    const int64_t k = tap[axis].begin - taps_[axis].begin;
    offset += k % strands.count * strands.stride + k / strands.count * strands.shift * along_[axis];
  }
  return offset;
}

Box SourcePlanes::extent_of(const Box& strand, const Box& block) const {
  Box extent = block;
  for (int axis = 0; axis < image_axes; ++axis) {
    const int64_t later_taps = taps_[axis].begin + taps_[axis].size - 1 - strand[axis].begin;
    extent[axis].size += later_taps / strands_[axis].count * strands_[axis].shift;
  }
  return extent;
}

void SourcePlanes::pad(const Box& block, int64_t count, Word* planes) {
  const auto earlier = padded_;
  bool overhangs = false;
  for (int axis = 0; axis < image_axes; ++axis) {
    const Sweep& sweep = convolution_.sweeps[axis];
    const int64_t first = block[axis].begin * sweep.stride + taps_[axis].begin * sweep.dilation - sweep.padding;
    const int64_t last = first + (block[axis].size - 1) * sweep.stride + (taps_[axis].size - 1) * sweep.dilation;
    padded_[axis] = {max(-first, 0), max(last + 1 - sweep.reads, 0), block[axis].size};
    overhangs = overhangs || first < 0 || last >= sweep.reads;
  }
  if (overhangs && padded_ != earlier) std::fill_n(planes, count * plane_, 0);
}

void SourcePlanes::stage(const Box& block, Range channels, const Packer& packer, Word* planes) const {
  // A strand goes by its first tap.
  Box strands = taps_;
  for (int axis = 0; axis < image_axes; ++axis) strands[axis].size = strands_[axis].count;
  for_each_pixel(strands, [&](const Box& strand) {
    const Box inside = part_inside(convolution_, extent_of(strand, block), strand);
    if (inside.count() == 0) return;
    Box corner = inside;
    for (int axis = 0; axis < image_axes; ++axis) {
      const Sweep& sweep = convolution_.sweeps[axis];
      corner[axis].begin =
          (block[axis].begin + inside[axis].begin) * sweep.stride + strand[axis].begin * sweep.dilation - sweep.padding;
    }
    Image from = convolution_.src.from(corner, channels.begin);
    for (int axis = 0; axis < image_axes; ++axis) {
      if (inside[axis].size > 1) from.along[axis] *= convolution_.sweeps[axis].stride;
    }
    const Image to = {planes + offset_of(strand), along_, plane_};
    copy_to_planes(inside, channels.size, from, to.from(inside, 0), packer);
  });
}

Box part_inside(const Convolution& convolution, const Box& positions, const Box& tap) {
  Box inside;
  for (int axis = 0; axis < image_axes; ++axis) {
    Sweep sweep = convolution.sweeps[axis];
    sweep.padding -= positions[axis].begin * sweep.stride;
    sweep.writes = positions[axis].size;
    inside[axis] = positions_inside(sweep, tap[axis].begin);
  }
  return inside;
}

void copy_to_planes(const Box& box, int64_t channels, const Image& from, const Image& to, const Packer& packer) {
  const Image images[] = {from, to};
  const PixelRuns runs = runs_of(box, images, 2, false);
  for_each_pixel(runs.starts, [&](const Box& at) {
    packer.pack(channels, runs.length, {from.from(at, 0).data, from.channel, from.along[runs.axis], from.type},
                {static_cast<Word*>(to.from(at, 0).data), to.channel, 1});
  });
}

}  // namespace tenon::cpu
