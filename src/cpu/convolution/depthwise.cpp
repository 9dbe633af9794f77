#include "cpu/convolution/depthwise.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/threads.hpp"
#include "cpu/convolution/depthwise_walk.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {
namespace {

// With more inputs, a lone group's sums are long enough for the general driver's tile.
constexpr int64_t most_lone_inputs = 16;
// A gradient's pixels are cut into chunks, until there is one of some slice for each of this many threads.
constexpr int64_t most_threads = 64;
// Fewer pixels would not pay for clearing and folding a chunk's sums.
constexpr int64_t least_chunk_pixels = 128;

/// Bytes less their zero points are summed as f32, which is faster, wherever every partial sum is sure to be exact.
Type sum_type_for(const Convolution& convolution, const ChannelZeroPoints& zero_points) {
  if (!is_byte(convolution.src.type)) return Type::f32;
  const auto largest = [&](Type type, const ChannelValues& zeros, int64_t channels) {
    const int64_t lowest = type == Type::i8 ? INT8_MIN : 0;
    int64_t most = 0;
    for (int64_t i = 0; i < (zeros.stride == 0 ? 1 : convolution.groups * channels); ++i) {
      most = max(most, max(zeros[i] - lowest, lowest + UINT8_MAX - zeros[i]));
    }
    return static_cast<double>(most);
  };
  const double bound = largest(convolution.src.type, zero_points.src, convolution.inputs) *
                       largest(convolution.weights.type, zero_points.weights, convolution.outputs) *
                       static_cast<double>(convolution.taps() * convolution.inputs);
  // An i32 `dst` may take the sums as they are, on top of an i32 bias.
  return bound <= 0x1p24 && convolution.dst.type != Type::i32 ? Type::f32 : Type::i32;
}

/// Fills `to` with the negated zero points of these channels, as `type`. Returns it, or null if there are none.
const Word* negated(const ChannelValues& zero_points, Range channels, Type type, Word* to) {
  if (zero_points.data == nullptr) return nullptr;
  for (int64_t i = 0; i < channels.size; ++i) {
    const auto term = static_cast<Word>(-static_cast<unsigned>(zero_points[channels.begin + i]));
    to[i] = type == Type::f32 ? std::bit_cast<Word>(static_cast<float>(term)) : term;
  }
  return to;
}

/// The sums of a gradient: for each slice and chunk, a row for each tap and input, then one for the bias.
class GradientSums {
 public:
  GradientSums(const DepthwisePlan& plan, detail::Scratch& scratch)
      : plan_(plan),
        chunks_(std::clamp(plan.convolution.all_writes().count() / least_chunk_pixels, int64_t{1},
                           min(divide_up(most_threads, plan.slices), plan.blocks.count()))),
        rows_(plan.weight_rows() + 1),
        sums_(scratch.take<Word>(plan.slices * chunks_ * rows_ * plan.dst_pixel)) {}

  void sum_chunks(const Context& context) const {
    const int threads = threads_for(context, DepthwisePlan::nanoseconds(plan_.convolution));
    parallel_for(threads, plan_.slices * chunks_, [&](int64_t begin, int64_t end) {
      detail::Scratch scratch;
      DepthwiseWalk walk(plan_, kernels().depthwise.gradient, scratch);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t slice = task / chunks_;
        const int64_t chunk = task % chunks_;
        const auto first_block = [&](int64_t of) { return plan_.blocks.count() * of / chunks_; };
        const Matrix<Word> sums = sums_of(slice, chunk);
        std::fill_n(sums.data, rows_ * sums.row, 0);
        for (int64_t block = first_block(chunk); block < first_block(chunk + 1); ++block) {
          const DepthwisePiece piece = plan_.piece(slice, block);
          walk.read_dst(piece);
          walk.multiply(piece, sums.data, sums.at(rows_ - 1, 0), nullptr);
        }
      }
    });
  }

  /// Adds the chunks to the first, in order.
  void fold(const Context& context) const {
    const int64_t bytes = plan_.slices * (chunks_ - 1) * rows_ * plan_.dst_pixel * word_bytes;
    parallel_for(
        threads_for(context, nanoseconds_to_move(bytes)), plan_.slices * rows_, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const Matrix<Word> first = sums_of(i / rows_, 0).from(i % rows_, 0);
            const int64_t next = rows_ * first.row;
            kernels().matrix.add_floats(chunks_ - 1, first.row, {first.data + min(chunks_ - 1, 1) * next, next, 1},
                                        {first.data, 0, 1});
          }
        });
  }

  void write(const WeightGradient& gradient, const Context& context) const {
    const int64_t bytes = plan_.slices * rows_ * plan_.dst_pixel * word_bytes;
    parallel_for(threads_for(context, nanoseconds_to_move(2 * bytes)), plan_.slices, [&](int64_t begin, int64_t end) {
      for (int64_t slice = begin; slice < end; ++slice) write_slice(slice, gradient);
    });
  }

 private:
  Matrix<Word> sums_of(int64_t slice, int64_t chunk) const {
    return {sums_ + (slice * chunks_ + chunk) * rows_ * plan_.dst_pixel, plan_.dst_pixel, 1};
  }

  void write_slice(int64_t slice, const WeightGradient& gradient) const {
    const Range groups = plan_.piece(slice, 0).groups;
    const Range channels = plan_.outputs_of(groups);
    const Matrix<Word> sums = sums_of(slice, 0);
    const bool has_bias = gradient.bias.data != nullptr;
    const Image bias = has_bias ? gradient.bias.from(single_pixel, channels.begin) : Image{};
    if (gradient.accumulate) {
      detail::Scratch scratch;
      const Matrix<Word> old = {scratch.take<Word>(rows_ * sums.row), sums.row, 1};
      plan_.read_weights(groups, old.data);
      if (has_bias)
        PlaneCopier(bias.type, Type::f32)({1, channels.size, bias.data, 0, bias.channel, old.at(rows_ - 1, 0), 0, 1});
      kernels().matrix.add_floats(has_bias ? rows_ : rows_ - 1, channels.size, old, sums);
    }
    plan_.write_weights(groups, sums.data);
    if (has_bias)
      PlaneCopier(Type::f32, bias.type)({1, channels.size, sums.at(rows_ - 1, 0), 0, 1, bias.data, 0, bias.channel});
  }

  const DepthwisePlan& plan_;
  int64_t chunks_;
  int64_t rows_;
  Word* sums_;
};

}  // namespace

int64_t groups_per_vector(const Convolution& convolution) {
  const int64_t lanes = kernels().matrix.lanes;
  return min(lanes / convolution.outputs, (lanes - 1) / convolution.inputs + 1);
}

bool suits_depthwise(const Convolution& convolution, bool into_weights) {
  // Dot instructions take several inputs of bytes at once, which makes up for idle lanes.
  if (convolution.groups == 1 || (is_byte(convolution.src.type) && convolution.inputs > 1)) return false;
  const int64_t least = !into_weights && convolution.inputs <= most_lone_inputs ? 1 : 2;
  return groups_per_vector(convolution) >= least && convolution.weights.panel == 0 &&
         DepthwisePlan::is_bounded(convolution);
}

void convolve_depthwise(const Convolution& convolution, const ConvolutionResult& result,
                        const ChannelZeroPoints& zero_points, const Context& context) {
  const int threads = threads_for(context, DepthwisePlan::nanoseconds(convolution));
  const DepthwisePlan plan(convolution, sum_type_for(convolution, zero_points),
                           result.fits_in_place() && convolution.dst.channel == 1, threads);
  const int64_t blocks = plan.blocks.count();
  // Staged slices of channels-last pixels are thin, and neighbours share pages.
  const bool slices_first = convolution.src.channel == 1 && !(plan.src_in_place && plan.dst_in_place);
  parallel_for(threads, plan.slices * blocks, [&](int64_t begin, int64_t end) {
    detail::Scratch scratch;
    DepthwiseWalk walk(plan, plan.sum_type == Type::i32 ? kernels().depthwise.integers : kernels().depthwise.floats,
                       scratch);
    const int64_t weight_words = plan.weight_rows() * plan.dst_pixel + line_words;
    Word* const weights = scratch.take<Word>(weight_words);
    // Idle lanes read the gaps, where a stray subnormal would be slow.
    if (convolution.groups % plan.vector_groups != 0 ||
        plan.vector_groups * convolution.outputs < kernels().matrix.lanes)
      std::fill_n(weights, weight_words, 0);
    Word* const terms = scratch.take<Word>(max(plan.src_pixel, plan.dst_pixel));
    const Word* src_terms = nullptr;
    int64_t staged_group = -1;
    for (int64_t i = begin; i < end; ++i) {
      const DepthwisePiece piece =
          slices_first ? plan.piece(i % plan.slices, i / plan.slices) : plan.piece(i / blocks, i % blocks);
      const Range channels = plan.outputs_of(piece.groups);
      if (std::exchange(staged_group, piece.groups.begin) != piece.groups.begin) {
        plan.read_weights(piece.groups, weights);
        plan.add_to_rows(plan.weight_rows(), channels.size,
                         negated(zero_points.weights, channels, plan.sum_type, terms), {weights, plan.dst_pixel, 1});
        src_terms = negated(zero_points.src, plan.inputs_of(piece.groups), plan.sum_type, terms);
      }
      Word* const bias = result.start() == nullptr ? nullptr : const_cast<Word*>(result.start()) + channels.begin;
      walk.multiply(piece, weights, bias, src_terms);
      if (!plan.dst_in_place || !result.is_plain()) result.finish(piece.block, channels, walk.dst_of(piece));
    }
  });
}

void convolve_depthwise_into_weights(const Convolution& convolution, const WeightGradient& gradient,
                                     const Context& context) {
  // Blocks fix the order of the sums here, so they are cut for one thread however many there are.
  const DepthwisePlan plan(convolution, Type::f32, has_word_channels(convolution.dst), 1);
  detail::Scratch scratch;
  const GradientSums sums(plan, scratch);
  sums.sum_chunks(context);
  sums.fold(context);
  sums.write(gradient, context);
}

}  // namespace tenon::cpu
