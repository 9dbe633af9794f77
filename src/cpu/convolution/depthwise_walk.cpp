#include "cpu/convolution/depthwise_walk.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cpu/convolution/depthwise.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/matrix_pack.hpp"
#include "cpu/matrix_plan.hpp"

namespace tenon::cpu {
namespace {

// The weights of a slice stay in L2 beside two pieces.
constexpr int64_t slice_weight_words = 32 * 1024;
// Both images of a piece, so that it and the next fit a small L2.
constexpr int64_t piece_words = 48 * 1024;
// A staged piece takes more channels only while its images stay near L1.
constexpr int64_t staged_image_words = 4 * 1024;
// A staged block has this many rows, to make up for those that it shares with its neighbours.
constexpr int64_t least_staged_rows = 8;
constexpr int64_t least_block_width = 64;
// A block that overflows the cache still keeps two tiles.
constexpr int64_t least_block_pixels = 16;
// What a vector reads at stride 2. At larger strides, much of `src` may never be read.
constexpr int64_t most_fetched_bytes = 4 * cache_line;
// In bytes: a channels-first image is fetched ahead if it is likely to come from memory, and a slice can wait in L2.
constexpr int64_t least_fetched_image = 4 * 1024 * 1024;
constexpr int64_t most_fetched_slice = 128 * 1024;
// Enough to even out the threads' shares.
constexpr int64_t pieces_per_thread = 4;
// Threads with fewer pixels each would spend too long staging all the weights, so they part the groups.
constexpr int64_t least_shared_pixels = 64;
// Bounds on scratch, for the smallest piece.
constexpr int64_t most_weight_rows = 16 * 1024;
constexpr int64_t most_window_words = 2 * 1024 * 1024;
// With fewer positions to a row, sharing loads does not make up for the short tiles.
constexpr int64_t least_sliding_positions = 3;

/// The groups in the smallest slice. It takes whole cache lines of an image whose channels are contiguous.
int64_t least_slice(const Convolution& convolution) {
  int64_t groups = 1;
  for (const auto& [image, channels] :
       {std::pair(convolution.src, convolution.inputs), std::pair(convolution.dst, convolution.outputs)}) {
    if (image.channel == 1) groups = max(groups, cache_line / size_of(image.type) / channels);
  }
  return round_up(groups, groups_per_vector(convolution));
}

int64_t choose_slice(const Convolution& convolution, bool staged, int threads) {
  const Box writes = convolution.all_writes();
  const int64_t unit = least_slice(convolution);
  const int64_t shares = min(threads, divide_up(threads * least_shared_pixels, writes.count()));
  int64_t most = min(slice_weight_words / (convolution.taps() * convolution.inputs * convolution.outputs),
                     round_up(divide_up(convolution.groups, shares), unit));
  if (staged) {
    const Box reads = convolution.all_reads();
    most = min(most, staged_image_words / max(reads.count() / reads[0].size * convolution.inputs,
                                              writes.count() / writes[0].size * convolution.outputs));
  }
  return even_block(convolution.groups, max(most / unit, 1) * unit, unit);
}

/// The most taps along a row that the small form of the kernel takes for this filter; 0 if it takes none.
int64_t small_taps_for(const Convolution& convolution) {
  const int64_t lines = RowList::room(convolution, single_pixel, 1);
  return convolution.inputs == 1 && convolution.outputs == 1 && lines <= small_size ? most_small_taps(lines) : 0;
}

bool is_small(const Sweep& sweep, int64_t most_taps) {
  const int64_t stride = sweep.taps == 1 ? 1 : sweep.stride / std::gcd(sweep.stride, sweep.dilation);
  return sweep.taps > 0 && sweep.taps <= most_taps && stride <= (sweep.taps == small_size ? 2 : 1);
}

int64_t pixel_words(int64_t channels) {
  return channels > 4 * line_words ? spread_stride(channels) : round_up(channels, kernels().matrix.lanes);
}

/// The bytes of `image` to fetch for each vector of `dst`; 0 unless the pieces follow each other in memory.
int64_t fetched_bytes(const DepthwisePlan& plan, const Image& image, const Box& all, int64_t channels) {
  const Convolution& convolution = plan.convolution;
  const int64_t size = size_of(image.type);
  if (image.channel == 1) {
    if (plan.slices > 1 || image.along[width_axis] != convolution.groups * channels) return 0;
  } else {
    const int64_t plane = all.count() / all[0].size;
    if (image.channel != plane || plane * plan.slice_groups * channels * size > most_fetched_slice ||
        all.count() * convolution.groups * channels * size < least_fetched_image) {
      return 0;
    }
  }
  return min(divide_up(plan.vector_groups * channels * size * all.count(), convolution.all_writes().count()),
             most_fetched_bytes);
}

/// Where to fetch from while the kernel works on these pixels and channels of a dense `image`: past the last pixel, or
/// as far into the next slice's planes as `box` is into its own.
std::uintptr_t address_ahead(const Image& image, const Box& box, Range channels) {
  int64_t offset = channels.begin * image.channel;
  if (image.channel == 1) {
    for (int axis = 0; axis < image_axes; ++axis) offset += (box[axis].begin + box[axis].size - 1) * image.along[axis];
    offset += image.along[width_axis];
  } else {
    offset += image.along[0] == 0 ? channels.size * image.channel : (box[0].begin + box[0].size) * image.along[0];
    for (int axis = 1; axis < image_axes; ++axis) offset += box[axis].begin * image.along[axis] * channels.size;
  }
  return reinterpret_cast<std::uintptr_t>(image.data) + offset * size_of(image.type);
}

void copy_pixels(const Box& box, int64_t channels, const Image& from, const Image& to) {
  const Image images[] = {from, to};
  const PixelRuns runs = runs_of(box, images, 2, true);
  const PlaneCopier copier(from.type, to.type);
  for_each_pixel(runs.starts, [&](const Box& at) {
    copier({runs.length, channels, from.from(at, 0).data, from.along[runs.axis], from.channel, to.from(at, 0).data,
            to.along[runs.axis], 1});
  });
}

void move_weights(const DepthwisePlan& plan, Range groups, Word* staged, bool writes) {
  const Convolution& convolution = plan.convolution;
  const Filters& weights = convolution.weights;
  LoopAxis axes[2 + image_axes] = {{groups.size, {convolution.outputs, weights.group}},
                                   {convolution.outputs, {1, weights.output}},
                                   {convolution.inputs, {plan.dst_pixel, weights.input}}};
  int64_t stride = convolution.inputs * plan.dst_pixel;
  for (int axis = width_axis; axis > 0; stride *= convolution.sweeps[axis--].taps) {
    axes[2 + axis] = {convolution.sweeps[axis].taps, {stride, weights.tap[axis]}};
  }
  void* const given = advance(weights.data, groups.begin * weights.group * size_of(weights.type));
  if (!writes) return PlaneCopier(weights.type, plan.sum_type)(axes, given, staged);
  for (LoopAxis& axis : axes) std::swap(axis.strides[0], axis.strides[1]);
  PlaneCopier(plan.sum_type, weights.type)(axes, staged, given);
}

}  // namespace

DepthwisePlan::DepthwisePlan(const Convolution& given, Type sums, bool uses_dst, int threads)
    : convolution(given),
      sum_type(sums),
      src_in_place(has_word_channels(convolution.src)),
      dst_in_place(uses_dst),
      small_taps(sums == Type::f32 ? small_taps_for(convolution) : 0),
      vector_groups(groups_per_vector(convolution)),
      slice_groups(choose_slice(convolution, !src_in_place || !dst_in_place, threads)),
      slices(divide_up(convolution.groups, slice_groups)),
      src_pixel(pixel_words(slice_groups * convolution.inputs)),
      dst_pixel(pixel_words(slice_groups * convolution.outputs)) {
  const Box all = convolution.all_writes();
  src_fetched = fetched_bytes(*this, convolution.src, convolution.all_reads(), convolution.inputs);
  dst_fetched = fetched_bytes(*this, convolution.dst, all, convolution.outputs);

  const int64_t most_pixels = all.count() / (threads > 1 ? divide_up(threads * pieces_per_thread, slices) : 1);
  const int64_t rows = src_in_place ? 1 : least_staged_rows;
  const int64_t pixel_window = src_in_place ? 0 : largest_window(convolution, single_pixel).count() * src_pixel;
  const int64_t most_words = std::clamp(least_staged_windows * pixel_window, piece_words, most_window_words);
  blocks = BoxGrid(all, {1, rows, rows, least_block_width}, [&](const Box& block) {
    const int64_t words = largest_window(convolution, block).count() * src_pixel + block.count() * dst_pixel;
    if (block.count() > most_pixels || RowList::room(convolution, block, convolution.inputs) > most_weight_rows)
      return false;
    if (block.count() <= least_block_pixels) return src_in_place || words <= most_window_words;
    return words <= (block[0].size > 1 && !src_in_place ? 2 * staged_image_words : most_words);
  });
}

bool DepthwisePlan::is_bounded(const Convolution& convolution) {
  const int64_t channels = least_slice(convolution) * convolution.inputs;
  return convolution.taps() * convolution.inputs <= most_weight_rows &&
         (has_word_channels(convolution.src) || largest_window(convolution, single_pixel).count() <=
                                                    most_window_words / least_staged_windows / pixel_words(channels));
}

int64_t DepthwisePlan::nanoseconds(const Convolution& convolution) {
  const Box narrow_side = convolution.transposed ? convolution.all_reads() : convolution.all_writes();
  const int64_t pixel_vectors = divide_up(convolution.groups, groups_per_vector(convolution));
  const auto vectors = static_cast<double>(narrow_side.count() * pixel_vectors);
  return static_cast<int64_t>(
      std::min(vectors * static_cast<double>(convolution.taps() * convolution.inputs + 4) / 5, 0x1p62));
}

void DepthwisePlan::read_weights(Range groups, Word* to) const { move_weights(*this, groups, to, false); }

void DepthwisePlan::write_weights(Range groups, const Word* from) const {
  move_weights(*this, groups, const_cast<Word*>(from), true);
}

void DepthwisePlan::add_to_rows(int64_t rows, int64_t columns, const Word* terms, Matrix<Word> to) const {
  if (terms == nullptr) return;
  const MatrixKernels& matrix = kernels().matrix;
  (sum_type == Type::f32 ? matrix.add_floats : matrix.add_integers)(rows, columns, {terms, 0, 1}, to);
}

DepthwiseWalk::DepthwiseWalk(const DepthwisePlan& plan, const DepthwiseKernels::Forms& kernel, detail::Scratch& scratch)
    : plan_(plan),
      convolution_(plan.convolution),
      kernel_(kernel),
      rows_(convolution_, plan.blocks.largest(), convolution_.inputs, scratch),
      runs_(scratch.take<TapRun>(convolution_.sweeps[width_axis].taps)) {
  const Box& largest = plan.blocks.largest();
  if (!plan.src_in_place) src_ = scratch.take<Word>(largest_window(convolution_, largest).count() * plan.src_pixel);
  if (!plan.dst_in_place) dst_ = scratch.take<Word>(largest.count() * plan.dst_pixel);
}

Image DepthwiseWalk::dst_of(const DepthwisePiece& piece) const {
  if (!plan_.dst_in_place) return channels_last(dst_, plan_.sum_type, piece.block, plan_.dst_pixel);
  const Image& dst = convolution_.dst;
  return {dst.from(piece.block, plan_.outputs_of(piece.groups).begin).data, dst.along, 1, plan_.sum_type};
}

void DepthwiseWalk::read_dst(const DepthwisePiece& piece) const {
  if (plan_.dst_in_place) return;
  const Range channels = plan_.outputs_of(piece.groups);
  copy_pixels(piece.block, channels.size, convolution_.dst.from(piece.block, channels.begin), dst_of(piece));
}

Image DepthwiseWalk::read_src(const Box& window, Range channels, const Word* terms) const {
  if (window.count() == 0) return convolution_.src;
  const Image given = convolution_.src.from(window, channels.begin);
  if (plan_.src_in_place) return given;
  const Image staged = channels_last(src_, plan_.sum_type, window, plan_.src_pixel);
  copy_pixels(window, channels.size, given, staged);
  plan_.add_to_rows(window.count(), channels.size, terms, {src_, plan_.src_pixel, 1});
  return staged;
}

void DepthwiseWalk::multiply(const DepthwisePiece& piece, Word* weights, Word* bias, const Word* src_terms) {
  const Box window = window_of(convolution_, piece.block, convolution_.all_taps());
  const Image src = read_src(window, plan_.inputs_of(piece.groups), src_terms);
  const Image dst = dst_of(piece);
  const std::span rows = rows_.list(piece.block, window, src, dst, plan_.dst_pixel);
  FetchedAhead ahead = {address_ahead(convolution_.src, window, plan_.inputs_of(piece.groups)),
                        address_ahead(convolution_.dst, piece.block, plan_.outputs_of(piece.groups)), plan_.src_fetched,
                        plan_.dst_fetched};

  const Sweep& sweep = convolution_.sweeps[width_axis];
  const Range width = piece.block[width_axis];
  const int64_t phases = count_phases(sweep, convolution_.transposed);
  const int64_t tap_words = convolution_.inputs * plan_.dst_pixel;
  for (int64_t i = 0; i < min(phases, width.size); ++i) {
    const Phase phase = phase_of(sweep, convolution_.transposed, (width.begin + i) % phases);
    const auto sweep_groups = [&](Range groups, bool small) {
      if (groups.size == 0) return;
      const int64_t channel = plan_.outputs_of(groups).begin;
      sweep_phase({.rows = rows.data(),
                   .rows_end = rows.data() + rows.size(),
                   .runs = runs_,
                   .groups = groups.size,
                   .vector_groups = plan_.vector_groups,
                   .inputs = convolution_.inputs,
                   .outputs = convolution_.outputs,
                   .src = static_cast<const Word*>(src.data) + plan_.inputs_of(groups).begin,
                   .src_column = src.along[width_axis],
                   .weights = weights + phase.first_tap * tap_words + channel,
                   .weights_tap = phase.tap_step * tap_words,
                   .dst = static_cast<Word*>(dst.data) + i * dst.along[width_axis] + channel,
                   .dst_position = phase.step * dst.along[width_axis],
                   .bias = bias == nullptr ? nullptr : bias + channel,
                   .ahead = &ahead},
                  phase.sweep, positions_in(phase, width), window[width_axis].begin, small);
    };
    const int64_t whole = piece.groups.size / plan_.vector_groups * plan_.vector_groups;
    const int64_t small_groups = is_small(phase.sweep, plan_.small_taps) ? whole : 0;
    sweep_groups({0, small_groups}, true);
    sweep_groups({small_groups, piece.groups.size - small_groups}, false);
  }
}

// Positions `position_step` apart and taps `tap_step` apart both read columns that are `column_step` apart.
void DepthwiseWalk::sweep_phase(const DepthwiseBlock& whole, const Sweep& sweep, Range positions, int64_t origin,
                                bool small) const {
  const int64_t common = std::gcd(sweep.stride, sweep.dilation);
  const bool slides = sweep.taps > 1 && (small || sweep.writes / least_sliding_positions >= sweep.dilation / common);
  const int64_t position_step = slides ? sweep.dilation / common : 1;
  const int64_t tap_step = small ? 1 : slides ? sweep.stride / common : sweep.taps;
  DepthwiseBlock block = whole;
  block.stride = small && sweep.taps > 1 ? sweep.stride / common : 1;
  const int64_t column_step = position_step * sweep.stride / block.stride;
  block.src_column *= column_step;
  block.weights_tap *= tap_step;
  block.dst_position *= position_step;
  for (int64_t first = 0; first < min(position_step, positions.size); ++first, block.dst += whole.dst_position) {
    block.positions = divide_up(positions.size - first, position_step);
    block.runs_end = block.runs;
    for (int64_t first_tap = 0; first_tap < min(tap_step, sweep.taps); ++first_tap) {
      for (int64_t tap = first_tap, taps = 0; tap < sweep.taps; tap += taps * tap_step) {
        taps = even_block(divide_up(sweep.taps - tap, tap_step), most_run_taps, 1);
        const int64_t column = (positions.begin + first) * sweep.stride + tap * sweep.dilation - sweep.padding;
        const Range inside = positions_inside({.reads = sweep.reads,
                                               .writes = (block.positions - 1) * block.stride + taps,
                                               .stride = column_step,
                                               .padding = -column},
                                              0);
        if (inside.size == 0) continue;
        *block.runs_end++ = {taps, (column - origin) * whole.src_column, tap * whole.weights_tap, inside, 0};
      }
    }
    (small ? kernel_.small : kernel_.any)(block);
  }
}

}  // namespace tenon::cpu
