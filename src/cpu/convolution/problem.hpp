#pragma once

// A checked convolution as plain data. Every tensor has four axes beside its channels: the batch, which is an axis with
// one tap, and three spatial ones. The first of those have size 1 in a problem with fewer.

#include "core/matrix.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

inline constexpr int image_axes = 4;

/// One value for each axis.
template <class T>
struct PerAxis {
  T values[image_axes];

  [[gnu::always_inline]] constexpr T& operator[](int axis) { return values[axis]; }
  [[gnu::always_inline]] constexpr const T& operator[](int axis) const { return values[axis]; }
};

/// Drops the last `count` spatial axes, and puts as many `fresh` ones in front of the rest.
template <class T>
void drop_last(PerAxis<T>& axes, int count, T fresh) {
  for (int axis = image_axes - 1; axis > 0; --axis) axes[axis] = axis > count ? axes[axis - count] : fresh;
}

/// Some of an image's pixels, or some of a filter's taps.
struct Box : PerAxis<Range> {
  [[gnu::always_inline]] int64_t count() const {
    return values[0].size * values[1].size * values[2].size * values[3].size;
  }
};

inline constexpr Box single_pixel = {{{{0, 1}, {0, 1}, {0, 1}, {0, 1}}}};

/// Calls `visit` with each pixel of `box` as a box of its own, in row-major order.
template <class Visit>
void for_each_pixel(const Box& box, Visit visit) {
  if (box.count() == 0) return;
  Box at;
  for (int axis = 0; axis < image_axes; ++axis) at[axis] = {box[axis].begin, 1};
  for (int axis = 0; axis >= 0;) {
    visit(static_cast<const Box&>(at));
    for (axis = image_axes - 1; axis >= 0 && ++at[axis].begin == box[axis].begin + box[axis].size; --axis) {
      at[axis].begin = box[axis].begin;
    }
  }
}

/// A tensor of pixels with channels. Strides are in elements, and are 0 along an axis of size 1.
struct Image {
  void* data = nullptr;
  PerAxis<int64_t> along = {};
  int64_t channel = 0;
  Type type = Type::f32;

  /// The part that starts at the first pixel of `box`, and at this channel.
  [[gnu::always_inline]] Image from(const Box& box, int64_t first_channel) const {
    int64_t offset = first_channel * channel;
    for (int axis = 0; axis < image_axes; ++axis) offset += box[axis].begin * along[axis];
    return {advance(data, offset * size_of(type)), along, channel, type};
  }
};

/// `tensor` broadcasts as in NumPy to [batch, channels, spatial...] of this rank.
Image image_of(const ConstView& tensor, int rank);

/// Holds `box` in row-major order, with `pixel` elements from one pixel to the next.
Image channels_last(void* data, Type type, const Box& box, int64_t pixel);

/// A box cut into runs of pixels that are evenly spaced in several images.
struct PixelRuns {
  Box starts;  ///< Counted from the corner of the box.
  int axis;    ///< The one whose stride is that of a run.
  int64_t length;
};

/// Makes the runs as long as `images` allow. They run along the last axis, or with `any_axis` along the last that has
/// several pixels.
PixelRuns runs_of(const Box& box, const Image* images, int count, bool any_axis);

/// The weights, or their gradient. Strides are in elements. Within a group, an output is a channel that is written and
/// an input one that is read.
struct Filters {
  void* data = nullptr;
  int64_t group = 0;
  int64_t output = 0;
  int64_t input = 0;
  PerAxis<int64_t> tap = {};
  /// Unless 0, they are as `detail::filter_packing` has them, with this many elements from one block to the next.
  /// `input` is then the width of a block, and `output` the number of inputs that lie together.
  int64_t panel = 0;
  Type type = Type::f32;
};

/// How the filter moves along one axis: tap k joins position p of the narrow side to position
/// `p * stride + k * dilation - padding` of the wide one, if that exists.
struct Sweep {
  int64_t reads = 1;   ///< The size of `src`.
  int64_t writes = 1;  ///< The size of `dst`.
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;  ///< Of either sign.
};

/// dst = the sum of src * weights over the inputs of a group and the taps. For the gradient of the weights, both
/// images are read and `weights` is written.
struct Convolution {
  int64_t groups;
  int64_t inputs;   ///< The channels of `src` in a group.
  int64_t outputs;  ///< The channels of `dst` in a group.
  PerAxis<Sweep> sweeps;
  /// Whether `dst` is the wide side, as for a gradient of the data. Never so for a gradient of the weights.
  bool transposed;
  Image src;
  Filters weights;
  Image dst;

  int64_t taps() const { return all_taps().count(); }
  Box all_taps() const { return whole(&Sweep::taps); }
  Box all_reads() const { return whole(&Sweep::reads); }
  Box all_writes() const { return whole(&Sweep::writes); }

 private:
  Box whole(int64_t Sweep::*size) const {
    return {{{{0, sweeps[0].*size}, {0, sweeps[1].*size}, {0, sweeps[2].*size}, {0, sweeps[3].*size}}}};
  }
};

/// Every `step`th position of `dst` along one axis, as a convolution that is not transposed. Its position p is
/// `first + p * step` of the whole, and its tap k is `first_tap + k * tap_step`. It may have no taps.
struct Phase {
  Sweep sweep;
  int64_t first;
  int64_t step;
  int64_t first_tap;
  int64_t tap_step;
};

/// A transposed sweep has a phase for each remainder of its stride. Any other is its own only phase.
inline int64_t count_phases(const Sweep& sweep, bool transposed) {
  return transposed ? min(sweep.stride, sweep.writes) : 1;
}
Phase phase_of(const Sweep& sweep, bool transposed, int64_t first);

/// The taps of position p of a sweep that is not transposed, whose reads lie inside `src`.
Range taps_inside(const Sweep& sweep, int64_t p);

/// The positions of such a sweep at which this tap reads inside `src`.
Range positions_inside(const Sweep& sweep, int64_t tap);

/// The positions of `src` that these taps of these positions of `dst` may read. It may be empty.
Range reach_of(const Sweep& sweep, bool transposed, Range positions, Range taps);

/// As large as the reach of any run of this many positions and taps.
int64_t largest_reach(const Sweep& sweep, bool transposed, int64_t positions, int64_t taps);

}  // namespace tenon::cpu
