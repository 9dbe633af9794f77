#include "cpu/convolution/winograd_images.hpp"

#include "cpu/convolution/direct.hpp"
#include "cpu/convolution/winograd_grids.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {

WinogradInputs::WinogradInputs(const Convolution& convolution, const WinogradPlan& plan, const Box& largest,
                               detail::Scratch& scratch)
    : convolution_(convolution),
      plan_(plan),
      readable_(pixels_read(convolution)),
      staged_pixel_(spread_stride(plan.bundle * plan.chunk_inputs)) {
  if (convolution.src.channel == 1 || convolution.groups * convolution.inputs == 1) return;
  const Box window = plan.reads(largest);
  staged_ = scratch.take<float>(window[row_axis].size * window[column_axis].size * staged_pixel_);
}

ImagePart WinogradInputs::part(const WinogradPiece& piece) const {
  const FilterBlock& weights = piece.weights;
  return {convolution_.src,
          clipped(plan_.reads(piece.block), readable_),
          {weights.group * convolution_.inputs + weights.inputs.begin, piece.groups * weights.inputs.size}};
}

void WinogradInputs::transform(const WinogradPiece& piece, Matrix<float> points) const {
  const Box covered = plan_.reads(piece.block);
  const ImagePart read = part(piece);
  const Box& window = read.pixels;
  const Range channels = read.channels;
  const Image src = window.count() > 0 ? convolution_.src.from(window, channels.begin) : Image{convolution_.src.data};
  for_each_grid(piece.block, covered, window, channels.size, points, [&](const Box& pixels, TileGrid grid) {
    const Image image = src.from(pixels, 0);
    const bool stages = staged_ != nullptr && window.count() > 0;
    grid.pixels = plane_of(stages ? stage_channels_last(image, pixels, channels.size, staged_, staged_pixel_) : image);
    plan_.transforms.inputs(grid);
  });
}

WinogradOutputs::WinogradOutputs(const Convolution& convolution, const WinogradPlan& plan,
                                 const ConvolutionResult& result, const FilterPanels& filters, const Box& largest,
                                 detail::Scratch& scratch)
    : convolution_(convolution),
      plan_(plan),
      result_(result),
      filters_(filters),
      sums_pixel_(spread_stride(plan.bundle * plan.span_outputs)) {
  if (result.fits_in_place() && (convolution.dst.channel == 1 || convolution.outputs == 1)) return;
  sums_ = scratch.take<float>(plan.writes(largest).count() * sums_pixel_);
}

ImagePart WinogradOutputs::part(const WinogradPiece& piece) const {
  const FilterBlock& weights = piece.weights;
  return {convolution_.dst,
          clipped(plan_.writes(piece.block), convolution_.all_writes()),
          {weights.group * convolution_.outputs + weights.outputs.begin, piece.groups * weights.outputs.size}};
}

void WinogradOutputs::write(const WinogradPiece& piece, Matrix<float> points) const {
  const Box covered = plan_.writes(piece.block);
  const ImagePart written = part(piece);
  const Box& box = written.pixels;
  const Range channels = written.channels;
  Image sums = convolution_.dst.from(box, channels.begin);
  sums.channel = 1;
  if (sums_ != nullptr) sums = channels_last(sums_, Type::f32, box, sums_pixel_);
  const Word* const start = result_.start();
  const auto* const bias = reinterpret_cast<const float*>(start == nullptr ? nullptr : start + channels.begin);

  bool finite = true;
  for_each_grid(piece.block, covered, box, channels.size, points, [&](const Box& pixels, TileGrid grid) {
    grid.pixels = plane_of(sums.from(pixels, 0));
    finite = plan_.transforms.outputs(grid, bias) && finite;
  });
  if (!finite) mend(piece, bias, sums);
  if (sums_ == nullptr && result_.is_plain()) return;
  const int64_t step = channels_together(convolution_.dst, channels.size);
  for (int64_t c = 0; c < channels.size; c += step) result_.finish(box, channels.part(c, step), sums.from({}, c));
}

// Only the sums that are not finite change, so the result does not depend on how threads cut the blocks.
void WinogradOutputs::mend(const WinogradPiece& piece, const float* bias, const Image& sums) const {
  const ImagePart written = part(piece);
  const Box& pixels = written.pixels;
  detail::Scratch scratch;
  const int64_t count = pixels.count() * sums_pixel_;
  float* const direct = scratch.take<float>(count);
  Convolution again = convolution_;
  again.groups = piece.groups;
  again.outputs = piece.weights.outputs.size;
  again.src = convolution_.src.from({}, piece.weights.group * convolution_.inputs);
  again.weights.data = filters_.source({piece.weights.group, piece.weights.outputs, {}, {}});
  again.dst = channels_last(direct, Type::f32, pixels, sums_pixel_);
  for (int axis = 0; axis < image_axes; ++axis) {
    again.sweeps[axis].writes = pixels[axis].size;
    again.sweeps[axis].padding += again.transposed ? pixels[axis].begin : -pixels[axis].begin;
  }
  const ConvolutionResult plain(again, {}, ConstView(direct, {count}), scratch);
  convolve_directly(again, plain, ChannelZeroPoints({}, 0), {.max_threads = 1});

  const Image images[] = {again.dst, sums};
  const PixelRuns runs = runs_of(pixels, images, 2, true);
  for_each_pixel(runs.starts, [&](const Box& at) {
    const auto run_of = [&](const Image& image) {
      return Matrix<float>{static_cast<float*>(image.from(at, 0).data), image.along[runs.axis], 1};
    };
    kernels().winograd.mend(runs.length, written.channels.size, run_of(again.dst), bias, run_of(sums));
  });
}

}  // namespace tenon::cpu
