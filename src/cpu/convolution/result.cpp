#include "cpu/convolution/result.hpp"

#include <algorithm>
#include <memory>

#include "cpu/copy.hpp"
#include "cpu/matrix_fusion.hpp"
#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {

ConvolutionResult::ConvolutionResult(const Convolution& convolution, const Fusion& fusion, const ConstView& dst,
                                     detail::Scratch& scratch, int dropped_axes)
    : dst_(convolution.dst), steps_(scratch.take<ImageStep>(max_matrix_steps)) {
  const bool integer = is_byte(convolution.src.type);
  const Type sum = integer ? Type::i32 : Type::f32;
  const bool scaled = fusion.a.scale != nullptr || fusion.b.scale != nullptr;
  const bool exact = dst.type() == Type::i32 && fusion.c.scale == nullptr && fusion.epilogue.empty();
  const auto bias_as = [&](Type type) {
    const Image bias = image_of(*fusion.bias, dst.rank());
    const int64_t channels = convolution.groups * convolution.outputs;
    Word* const words = scratch.take<Word>(channels + line_words);
    std::fill_n(words + channels, line_words, 0);
    PlaneCopier(bias.type, type)({1, channels, bias.data, 0, bias.channel, words, 0, 1});
    return words;
  };
  Fusion rest = fusion;
  if (fusion.bias != nullptr && !scaled && (!integer || (exact && fusion.bias->type() == Type::i32))) {
    start_ = bias_as(sum);
    rest.bias = nullptr;
  }

  fits_in_place_ = dst.type() == sum || (integer && dst.type() == Type::f32);
  for_each_step(rest, dst, [&](const Formula& formula, const ConstView* tensor, Type type) {
    Image operand = tensor != nullptr ? image_of(*tensor, dst.rank()) : Image{};
    operand.type = type;
    drop_last(operand.along, dropped_axes, {});
    fits_in_place_ = fits_in_place_ && operand.data != dst_.data;
    std::construct_at(steps_ + count_++, ImageStep{formula, operand});
  });
  if (count_ == 0 && dst.type() != sum) fits_in_place_ = false;
  if (rest.bias != nullptr && count_ == 1 && dst.type() == Type::f32) last_bias_ = bias_as(Type::f32);
}

bool ConvolutionResult::is_converted_from(WordFormat format) const {
  const Type converted = format == WordFormat::bf16_pair ? Type::bf16 : Type::f32;
  return format != WordFormat::f32 && dst_.type == converted && count_ == (last_bias_ != nullptr ? 1 : 0);
}

void ConvolutionResult::finish(const Box& box, Range channels, const Image& sums) const {
  finish(box, {1, 1, 1, 1}, channels, sums);
}

void ConvolutionResult::finish(const Box& box, const PerAxis<int64_t>& step, Range channels, const Image& sums) const {
  const auto part_of = [&](const Image& whole) {
    Image part = whole.from(box, channels.begin);
    for (int axis = 0; axis < image_axes; ++axis) part.along[axis] *= step[axis];
    return part;
  };
  detail::Scratch scratch;
  MatrixStep* const steps = scratch.take<MatrixStep>(count_);
  Image* const images = scratch.take<Image>(count_ + 2);
  for (int i = 0; i < count_; ++i) images[i] = part_of(steps_[i].operand);
  const Image& dst = images[count_] = part_of(dst_);
  images[count_ + 1] = sums;

  const bool planar = sums.channel != 1 || (channels.size == 1 && sums.along[image_axes - 1] == 1);
  const PixelRuns runs = runs_of(box, images, count_ + 2, !planar);
  const Range pixels = {0, runs.length};
  const Range across = {0, channels.size};
  for_each_pixel(runs.starts, [&](const Box& at) {
    const auto matrix = [&](const Image& image) {
      const AnyMatrix rows = {image.from(at, 0).data, image.along[runs.axis], image.channel, image.type};
      return planar ? rows.transposed() : rows;
    };
    for (int i = 0; i < count_; ++i) {
      const Formula& formula = steps_[i].formula;
      steps[i] = {formula.kind, formula.formula, formula.alpha, formula.beta, matrix(images[i])};
    }
    apply_epilogue({steps, steps + count_}, planar ? across : pixels, planar ? pixels : across, matrix(sums),
                   matrix(dst));
  });
}

}  // namespace tenon::cpu
