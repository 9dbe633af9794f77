#include "cpu/convolution/zero_points.hpp"

#include <algorithm>

#include "cpu/kernels.hpp"

namespace tenon::cpu {
namespace {

// A zero point may be any i32, so the kernel multiplies its four bytes as a row each.
constexpr int digits = 4;

ChannelValues values_of(const ConstView* tensor, int rank) {
  if (tensor == nullptr) return {};
  const Image image = image_of(*tensor, rank);
  const ChannelValues values = {static_cast<const Word*>(image.data), image.channel};
  return tensor->count() == 0 || (values.stride == 0 && values[0] == 0) ? ChannelValues{} : values;
}

Word wrapping_sum(Word a, Word b) { return static_cast<Word>(static_cast<unsigned>(a) + static_cast<unsigned>(b)); }

}  // namespace

ChannelZeroPoints::ChannelZeroPoints(const Fusion& fusion, int rank)
    : src(values_of(fusion.a.zero_point, rank)), weights(values_of(fusion.b.zero_point, rank)) {}

bool ZeroPointTerms::needed(const Convolution& convolution, const Arithmetic& arithmetic,
                            const ChannelZeroPoints& zero_points) {
  return arithmetic.integer() && (zero_points.src.data != nullptr || zero_points.weights.data != nullptr ||
                                  Arithmetic::shift(convolution.src.type, arithmetic.a_type) != 0 ||
                                  Arithmetic::shift(convolution.weights.type, arithmetic.b_type) != 0);
}

ZeroPointTerms::ZeroPointTerms(const Convolution& convolution, const Arithmetic& arithmetic,
                               const ChannelZeroPoints& zero_points, const FilterPanels& panels,
                               const FilterBlock& most, int64_t most_pixels, detail::Scratch& scratch)
    : convolution_(convolution),
      arithmetic_(arithmetic),
      zero_points_(zero_points),
      panels_(panels),
      kernel_(kernels().pairs.multiply_pairs(arithmetic.format)),
      src_shift_(Arithmetic::shift(convolution.src.type, arithmetic.a_type)),
      weights_shift_(Arithmetic::shift(convolution.weights.type, arithmetic.b_type)),
      needs_row_sums_(zero_points.weights.data != nullptr || weights_shift_ != 0),
      weight_zeros_(scratch.take<Word>(most.outputs.size)),
      start_(scratch.take<Word>(most.outputs.size)),
      row_sums_(scratch.take<Word>(most_pixels)),
      rows_(scratch.take<RowOffsets>(most_pixels)),
      pairs_(scratch.take<PairOffsets>(most.taps.count())) {}

void ZeroPointTerms::add_tap_terms(const FilterBlock& block, const std::byte* b, Word* terms) const {
  const MatrixKernels& matrix = kernels().matrix;
  const int64_t inputs = block.inputs.size;
  const int64_t outputs = block.outputs.size;
  const int64_t words = arithmetic_.words(inputs);
  const int64_t a_row = round_up(words, line_words);
  detail::Scratch scratch;
  auto* const bytes = scratch.take<std::uint8_t>(digits * inputs);
  Word* const a = scratch.take<Word>(digits * a_row);
  Word* const sums = scratch.take<Word>(digits * outputs);

  const Type digit_type = arithmetic_.a_type == Type::i8 ? Type::i8 : Type::u8;
  Word total = 0;
  int used = 1;
  for (int64_t i = 0; i < inputs; ++i) {
    const Word zero =
        wrapping_sum(zero_points_.src[block.group * convolution_.inputs + block.inputs.begin + i], src_shift_);
    total = wrapping_sum(total, zero);
    auto rest = static_cast<unsigned>(zero);
    for (int digit = 0; digit < digits; ++digit) {
      if ((bytes[digit * inputs + i] = rest & 0xff) != 0) used = std::max(used, digit + 1);
      rest = (rest + (digit_type == Type::i8 ? 128 : 0)) >> 8;
    }
  }
  Packer(arithmetic_, arithmetic_.a_type, matrix).pack(used, inputs, {bytes, inputs, 1, digit_type}, {a, a_row, 1});
  RowOffsets rows[digits];
  for (int digit = 0; digit < digits; ++digit) rows[digit] = {digit * a_row * word_bytes, digit * outputs};
  const auto negated_total = static_cast<Word>(-static_cast<unsigned>(total));
  if (needs_row_sums_) load_weight_zeros(block);

  for_each_pixel(block.taps, [&](const Box& tap) {
    PairOffsets pair = {};
    for (int axis = 0; axis < image_axes; ++axis)
      pair.b += (tap[axis].begin - block.taps[axis].begin) * panels_.tap()[axis];
    kernel_({rows, used, &pair, 1, words, outputs, reinterpret_cast<const std::byte*>(a), word_bytes, b,
             matrix.tile.columns * word_bytes, panels_.panel(), sums});
    for (int digit = 0; digit < used; ++digit) {
      const Word weight = 1 << 8 * digit;
      matrix.subtract_products(1, outputs, &weight, sums + digit * outputs, {terms});
    }
    if (needs_row_sums_) matrix.subtract_products(1, outputs, &negated_total, weight_zeros_, {terms});
    terms += round_up(outputs, line_words);
  });
}

const Word* ZeroPointTerms::start_of(const PixelClass& pixels, const FilterBlock& block, const Word* terms,
                                     const Word* start) const {
  const int64_t outputs = block.outputs.size;
  start != nullptr ? std::copy_n(start, outputs, start_) : std::fill_n(start_, outputs, 0);
  for (const PairOffsets& pair : pixels.pairs) {
    int64_t tap = 0;
    int64_t offset = pair.b;
    for (int axis = 1; axis < image_axes; ++axis) {
      tap = tap * block.taps[axis].size + offset / panels_.tap()[axis];
      offset %= panels_.tap()[axis];
    }
    const int64_t row = round_up(outputs, line_words);
    kernels().matrix.add_integers(pixels.joined, outputs, {terms + tap * row, row, 1}, {start_, 0, 1});
  }
  return start_;
}

void ZeroPointTerms::subtract_row_sums(const PairSum& sum, const FilterBlock& block) const {
  Word ones[line_words];
  std::fill_n(ones, line_words, arithmetic_.format == WordFormat::byte_quad ? 0x01010101 : 0x00010001);
  for (int64_t i = 0; i < sum.row_count; ++i) rows_[i] = {sum.rows[i].a, i};
  for (int64_t i = 0; i < sum.pair_count; ++i) pairs_[i] = {sum.pairs[i].a, 0};
  kernel_({rows_, sum.row_count, pairs_, sum.pair_count, sum.depth, 1, sum.a, sum.a_step,
           reinterpret_cast<const std::byte*>(ones), 0, 0, row_sums_});
  load_weight_zeros(block);
  for (int64_t i = 0; i < sum.row_count; ++i) {
    kernels().matrix.subtract_products(1, sum.columns, row_sums_ + i, weight_zeros_, {sum.c + sum.rows[i].c});
  }
}

void ZeroPointTerms::load_weight_zeros(const FilterBlock& block) const {
  const int64_t first = block.group * convolution_.outputs + block.outputs.begin;
  for (int64_t i = 0; i < block.outputs.size; ++i) {
    weight_zeros_[i] = wrapping_sum(zero_points_.weights[first + i], weights_shift_);
  }
}

}  // namespace tenon::cpu
