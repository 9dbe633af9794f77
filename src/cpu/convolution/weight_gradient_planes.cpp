#include "cpu/convolution/weight_gradient_planes.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/pixel_sums.hpp"

namespace tenon::cpu {
namespace {

bool reads_padding(const Sweep& sweep) {
  return sweep.padding > 0 ||
         (sweep.writes - 1) * sweep.stride + (sweep.taps - 1) * sweep.dilation - sweep.padding >= sweep.reads;
}

bool reads_padding(const Convolution& convolution) {
  return std::ranges::any_of(convolution.sweeps.values, [](const Sweep& sweep) { return reads_padding(sweep); });
}

/// Whether it takes every other f32 of contiguous rows.
bool halves_rows(const Convolution& convolution) {
  return convolution.src.type == Type::f32 && convolution.src.along[image_axes - 1] == 1 &&
         convolution.sweeps[image_axes - 1].stride == 2;
}

/// As `copy_to_planes`, for such rows.
void copy_evens(const Box& box, int64_t channels, const Image& from, const Image& to) {
  const Box starts = {{{{0, box[0].size}, {0, box[1].size}, {0, box[2].size}, {0, 1}}}};
  for_each_pixel(starts, [&](const Box& at) {
    kernels().pixel_sums.move_evens(channels, box[image_axes - 1].size, static_cast<const Word*>(from.from(at, 0).data),
                                    from.channel, static_cast<Word*>(to.from(at, 0).data), to.channel);
  });
}

}  // namespace

SourcePlanes::SourcePlanes(const Convolution& convolution, const Box& taps, const Box& largest)
    : convolution_(convolution), taps_(taps) {
  const Image& src = convolution.src;
  in_place_ = src.type == Type::f32 && src.along[image_axes - 1] == 1 &&
              convolution.sweeps[image_axes - 1].stride == 1 && !reads_padding(convolution);
  if (in_place_) {
    for (int axis = 0; axis < image_axes; ++axis) {
      along_[axis] = src.along[axis] * (largest[axis].size > 1 ? convolution.sweeps[axis].stride : 1);
      strands_[axis] = {taps[axis].size, 0,
                        taps[axis].size > 1 ? src.along[axis] * convolution.sweeps[axis].dilation : 0};
    }
    plane_ = src.channel;
    return;
  }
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

Image SourcePlanes::read_by(const Box& pixels, const Box& tap, int64_t channel) const {
  Box corner = pixels;
  for (int axis = 0; axis < image_axes; ++axis) {
    const Sweep& sweep = convolution_.sweeps[axis];
    corner[axis].begin = pixels[axis].begin * sweep.stride + tap[axis].begin * sweep.dilation - sweep.padding;
  }
  Image from = convolution_.src.from(corner, channel);
  for (int axis = 0; axis < image_axes; ++axis) {
    if (pixels[axis].size > 1) from.along[axis] *= convolution_.sweeps[axis].stride;
  }
  return from;
}

/// For a strand to each tap, and no padding. The copy can then run across the taps, where those are contiguous.
void SourcePlanes::copy_all_strands(const Box& block, Range channels, Word* planes) const {
  const Image from = read_by(block, taps_, channels.begin);
  Dims shape = {channels.size};
  Dims from_strides = {from.channel};
  Dims to_strides = {plane_};
  const auto add_axis = [&](int64_t size, int64_t from_stride, int64_t to_stride) {
    shape.push_back(size);
    from_strides.push_back(from_stride);
    to_strides.push_back(to_stride);
  };
  for (int axis = 0; axis < image_axes; ++axis) {
    add_axis(block[axis].size, from.along[axis], along_[axis]);
    if (taps_[axis].size == 1) continue;
    add_axis(taps_[axis].size, convolution_.src.along[axis] * convolution_.sweeps[axis].dilation,
             strands_[axis].stride);
  }
  copy({from.data, Layout(from.type, shape, from_strides)}, {planes, Layout(Type::f32, shape, to_strides)},
       {.max_threads = 1});
}

const Word* SourcePlanes::stage(const Box& block, Range channels, const Packer& packer, Word* planes) const {
  if (in_place_) return static_cast<const Word*>(read_by(block, taps_, channels.begin).data);
  // A strand goes by its first tap.
  Box strands = taps_;
  for (int axis = 0; axis < image_axes; ++axis) strands[axis].size = strands_[axis].count;
  if (strands.count() > 1 && strands.count() == taps_.count() && !reads_padding(convolution_) &&
      !halves_rows(convolution_)) {
    copy_all_strands(block, channels, planes);
    return planes;
  }
  for_each_pixel(strands, [&](const Box& strand) {
    const Box inside = part_inside(convolution_, extent_of(strand, block), strand);
    if (inside.count() == 0) return;
    Box pixels = inside;
    for (int axis = 0; axis < image_axes; ++axis) pixels[axis].begin += block[axis].begin;
    const Image to = {planes + offset_of(strand), along_, plane_};
    const Image from = read_by(pixels, strand, channels.begin);
    if (halves_rows(convolution_)) return copy_evens(inside, channels.size, from, to.from(inside, 0));
    copy_to_planes(inside, channels.size, from, to.from(inside, 0), packer);
  });
  return planes;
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
