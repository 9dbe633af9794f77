#pragma once

#include <array>

#include "cpu/convolution/problem.hpp"
#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {

/// What a block of pixels reads of `src` through some taps, as a plane of f32 for each channel.
///
/// Along each axis, the taps that read the same remainder of the stride share a strand of the plane. Whatever the
/// stride and dilation, each tap then reads a dense box, and a plane is at most as large as all those boxes. Planes of
/// `src` that need neither strands nor padding are read in place.
class SourcePlanes {
 public:
  /// For blocks up to the size of `largest`.
  SourcePlanes(const Convolution& convolution, const Box& taps, const Box& largest);

  /// The words from one plane to the next.
  int64_t plane() const { return plane_; }
  /// The words from one pixel of a block to the next.
  const PerAxis<int64_t>& along() const { return along_; }
  /// The word of a plane that the first pixel of a block reads through this tap.
  int64_t offset_of(const Box& tap) const;

  /// The words of scratch that a plane takes.
  int64_t room() const { return in_place_ ? 0 : plane_; }

  /// Gives the planes of `channels`. Unless those are in place it fills `planes`, but for their padding.
  const Word* stage(const Box& block, Range channels, const Packer& packer, Word* planes) const;
  /// Comes before `stage`, and zeroes the padding of `count` planes, unless the last block left them so.
  void pad(const Box& block, int64_t count, Word* planes);

 private:
  struct Strands {
    int64_t count;
    int64_t shift;   ///< The positions from one tap of a strand to the next.
    int64_t stride;  ///< The words from one strand to the next.
  };

  /// The positions of a strand that `block` reads.
  Box extent_of(const Box& strand, const Box& block) const;

  /// The part of `src` from where `tap` of the first pixel of `pixels` reads, with a step for each pixel.
  Image read_by(const Box& pixels, const Box& tap, int64_t channel) const;
  void copy_all_strands(const Box& block, Range channels, Word* planes) const;

  const Convolution& convolution_;
  Box taps_;
  PerAxis<Strands> strands_;
  PerAxis<int64_t> along_;
  int64_t plane_;
  bool in_place_;
  /// Along each axis, the positions by which the last padded block overhung each end of `src`, and its size.
  std::array<std::array<int64_t, 3>, image_axes> padded_ = {};
};

/// The part of `positions` at which `tap` reads inside `src`, counted from their corner.
Box part_inside(const Convolution& convolution, const Box& positions, const Box& tap);

/// Copies the pixels of `box`, which starts where both images do, into planes whose rows are contiguous. Each row is
/// followed by up to a vector of zeros.
void copy_to_planes(const Box& box, int64_t channels, const Image& from, const Image& to, const Packer& packer);

}  // namespace tenon::cpu
