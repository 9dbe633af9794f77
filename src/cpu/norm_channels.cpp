// Batch and group norm, as passes of the tile loop: one that sums each channel, and one that applies a formula.
//
// Where the layout allows it, the tensor is cut into slabs of whole groups, and the second pass finds a slab in L2.

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/threads.hpp"
#include "cpu/copy.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/norm.hpp"
#include "cpu/norm.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {
namespace {

// A slab of each tensor fits a small L2 together,
constexpr int64_t slab_elements = 32768;
// unless it would then lie in pieces shorter than this, which memory delivers slowly.
constexpr int64_t least_piece_elements = 1024;

/// What all slabs share. Batch norm is the case of one sample, which is the whole batch, and one channel to a group.
struct Channels {
  Channels(const Norm& call, detail::Scratch& scratch)
      : norm(call),
        samples(norm.kind == Norm::group ? norm.x->shape()[0] : 1),
        count(norm.x->shape()[1]),
        group_size(norm.kind == Norm::group ? count / norm.groups : 1),
        elements(norm.x->count() / (samples * count)),
        scale(floats_of(norm.scale, count, 1, scratch)),
        shift(floats_of(norm.shift, count, 0, scratch)),
        mean(statistics(norm.mean, scratch)),
        variance(variances(scratch)),
        dscale(norm.is_backward() ? scratch.take<float>(samples * count) : nullptr),
        dshift(norm.is_backward() ? scratch.take<float>(samples * count) : nullptr) {}

  float* statistics(const ConstView* given, detail::Scratch& scratch) const {
    if (norm.computes_statistics()) return scratch.take<float>(groups());
    return const_cast<float*>(floats_of(given, groups(), 0, scratch));
  }

  float* variances(detail::Scratch& scratch) const {
    float* const given = statistics(norm.variance, scratch);
    if (norm.computes_statistics() || !norm.inverse) return given;
    auto* const squares = scratch.take<float>(groups());
    std::transform(given, given + groups(), squares, [](float inverse) { return 1 / (inverse * inverse); });
    return squares;
  }

  /// Of all samples.
  int64_t groups() const { return samples * count / group_size; }

  const Norm& norm;
  int64_t samples;
  int64_t count;
  int64_t group_size;
  int64_t elements;  ///< In one channel of one sample.
  const float* scale;
  const float* shift;
  float* mean;  ///< For each group of each sample.
  float* variance;
  float* dscale;  ///< The terms of each channel of each sample.
  float* dshift;
};

/// Consecutive samples or channels.
struct Range {
  int64_t first;
  int64_t count;
};

/// Whole groups of one sample, or whole samples. It keeps each value once for each of its channels.
class Slab {
 public:
  Slab(const Channels& all, Range samples, Range channels)
      : all_(all),
        norm_(all.norm),
        kernels_(kernels().channel_norm),
        samples_(samples),
        channels_(channels),
        first_(samples.first * all.count + channels.first),
        count_(samples.count * channels.count),
        shape_(shape_with(norm_.x->shape())),
        per_channel_(Type::f32, shape_with(ones(shape_.size()))),
        x_(part_of(*norm_.x)),
        result_(part_of(*norm_.result)),
        values_{.count = count_,
                .elements = static_cast<float>(all.elements),
                .epsilon = norm_.epsilon,
                .scale = for_each_sample(all.scale),
                .mean = for_each_channel(all.mean),
                .variance = for_each_channel(all.variance),
                .first = take(),
                .second = take(),
                .gain = take()} {}

  void forward() {
    if (norm_.computes_statistics()) find_statistics();
    kernels_.find_gains(values_);
    const NormEnding ending = norm_.relu_mask != nullptr ? NormEnding::masked_relu
                              : norm_.relu_slope != 0    ? NormEnding::leaky_relu
                              : norm_.relu               ? NormEnding::relu
                                                         : NormEnding::plain;
    write_affine(x_, values_.mean, for_each_sample(all_.shift), ending);
  }

  void backward() {
    const ConstView dy = gated_dy();
    const Type type = dy.type() == x_.type() ? x_.type() : Type::f32;
    if (!norm_.fixed_statistics || norm_.dscale != nullptr || norm_.dshift != nullptr) find_terms(dy, type);
    kernels_.find_gains(values_);
    if (norm_.fixed_statistics) {
      std::fill_n(values_.first, count_, 0.0F);
      return write_affine(dy, values_.first, values_.first, NormEnding::plain);
    }
    find_slopes();
    const TypedKernel kernel = kernels_.gradient(type);
    const ConstView gain = view(values_.gain);
    const ConstView slope = view(values_.second);
    const ConstView offset = view(values_.first);
    pass(kernel, {{&result_, Role::output, kernel.type},
                  {&dy, Role::input, kernel.type},
                  {&x_, Role::input, kernel.type},
                  {&gain, Role::parameter},
                  {&slope, Role::parameter},
                  {&offset, Role::parameter}});
  }

 private:
  static Dims ones(int rank) {
    Dims dims;
    while (dims.size() < rank) dims.push_back(1);
    return dims;
  }

  Dims shape_with(Dims others) const {
    if (norm_.kind == Norm::group) others[0] = samples_.count;
    others[1] = channels_.count;
    return others;
  }

  ConstView part_of(const ConstView& whole) const {
    const int64_t offset = samples_.first * whole.strides()[0] + channels_.first * whole.strides()[1];
    return {advance(whole.data(), offset * size_of(whole.type())), Layout(whole.type(), shape_, whole.strides())};
  }

  ConstView view(const float* values) const { return {values, per_channel_}; }
  float* take() { return scratch_.take<float>(count_); }

  const float* for_each_sample(const float* parameter) {
    if (samples_.count == 1) return parameter + channels_.first;
    float* const repeated = take();
    for (int64_t i = 0; i < count_; i += all_.count) std::copy_n(parameter, all_.count, repeated + i);
    return repeated;
  }

  float* for_each_channel(float* statistic) {
    if (all_.group_size == 1) return statistic + first_;
    float* const repeated = take();
    if (norm_.computes_statistics()) return repeated;
    for_each_group([&](int64_t group, int64_t i) { std::fill_n(repeated + i, all_.group_size, statistic[group]); });
    return repeated;
  }

  /// Calls `visit` with each group's place among all, and its first channel's place in this slab.
  template <class Visit>
  void for_each_group(Visit visit) const {
    for (int64_t i = 0, group = first_ / all_.group_size; i < count_; i += all_.group_size) visit(group++, i);
  }

  // Where the inputs are read twice, an output that passes through the cache evicts them. Counting all bytes twice
  // makes it bypass the cache from half the usual size on.
  int64_t footprint() const {
    const int64_t bytes = norm_.x->count() * size_of(x_.type()) * (norm_.is_backward() ? 3 : 2);
    return norm_.fixed_statistics ? bytes : 2 * bytes;
  }

  void pass(TypedKernel kernel, std::initializer_list<TileOperand> operands) const {
    for_each_tile(
        shape_, std::span(operands.begin(), operands.size()), [=](const Tile& tile) { kernel.run(tile); },
        norm_.context, 1, footprint());
  }

  void find_statistics() {
    const Layout first_elements(x_.type(), per_channel_.shape(), x_.strides());
    copy(ConstView(x_.data(), first_elements), View(values_.mean, per_channel_), norm_.context);
    if (!find_moments()) find_moments();
    if (all_.group_size > 1) for_each_group([&](int64_t group, int64_t i) { merge_moments(group, i); });
  }

  bool find_moments() {
    const TypedKernel kernel = kernels_.deviations(x_.type());
    const ConstView pivot = view(values_.mean);
    const ConstView first = view(values_.first);
    const ConstView second = view(values_.second);
    pass(kernel,
         {{&x_, Role::input, kernel.type}, {&pivot, Role::parameter}, {&first, Role::sum}, {&second, Role::sum}});
    return kernels_.find_moments(values_);
  }

  // A group's variance is the mean of its channels' variances, plus the variance of their means.
  void merge_moments(int64_t group, int64_t first) {
    const int64_t size = all_.group_size;
    float* const means = values_.mean + first;
    float* const variances = values_.variance + first;
    double mean = 0;
    for (int64_t i = 0; i < size; ++i) mean += means[i];
    mean /= static_cast<double>(size);
    double squares = 0;
    for (int64_t i = 0; i < size; ++i) squares += variances[i] + (means[i] - mean) * (means[i] - mean);
    all_.mean[group] = static_cast<float>(mean);
    all_.variance[group] = static_cast<float>(squares / static_cast<double>(size));
    std::fill_n(means, size, all_.mean[group]);
    std::fill_n(variances, size, all_.variance[group]);
  }

  void write_affine(const ConstView& input, const float* means, const float* shifts, NormEnding ending) {
    const TypedKernel kernel = kernels_.affine(input.type() == result_.type() ? input.type() : Type::f32, ending);
    const ConstView mean = view(means);
    const ConstView gain = view(values_.gain);
    const ConstView shift = view(shifts);
    const auto pass_with = [&](auto... more) {
      pass(kernel, {{&result_, Role::output, kernel.type},
                    {&input, Role::input, kernel.type},
                    {&mean, Role::parameter},
                    {&gain, Role::parameter},
                    {&shift, Role::parameter},
                    more...});
    };
    if (ending == NormEnding::masked_relu) {
      const ConstView mask = part_of(*norm_.relu_mask);
      pass_with(TileOperand{&mask, Role::output, Type::u8});
    } else if (ending == NormEnding::leaky_relu) {
      const ConstView slope(&norm_.relu_slope, {});
      pass_with(TileOperand{&slope, Role::parameter});
    } else {
      pass_with();
    }
  }

  /// dy behind the ReLU, which dx holds until it is overwritten.
  ConstView gated_dy() {
    const ConstView dy = part_of(*norm_.dy);
    if (norm_.relu_mask == nullptr) return dy;
    const TypedKernel kernel = kernels_.gate(dy.type());
    const ConstView mask = part_of(*norm_.relu_mask);
    pass(kernel,
         {{&result_, Role::output, kernel.type}, {&dy, Role::input, kernel.type}, {&mask, Role::input, Type::u8}});
    return result_;
  }

  void find_terms(const ConstView& dy, Type type) {
    ChannelValues terms = values_;
    terms.first = all_.dshift + first_;
    terms.second = all_.dscale + first_;
    const TypedKernel kernel = kernels_.correlations(type);
    const ConstView mean = view(terms.mean);
    const ConstView first = view(terms.first);
    const ConstView second = view(terms.second);
    pass(kernel, {{&x_, Role::input, kernel.type},
                  {&mean, Role::parameter},
                  {&first, Role::sum},
                  {&second, Role::sum},
                  {&dy, Role::input, kernel.type}});
    kernels_.find_terms(terms);
  }

  void find_slopes() {
    const int64_t size = all_.group_size;
    const auto sum_over_groups = [&](const float* terms, float* sums) {
#pragma omp simd
      for (int64_t i = 0; i < count_; ++i) sums[i] = terms[first_ + i] * values_.scale[i];
      if (size == 1) return;
      for_each_group([&](int64_t /*group*/, int64_t i) {
        std::fill_n(sums + i, size, static_cast<float>(std::accumulate(sums + i, sums + i + size, 0.0)));
      });
    };
    sum_over_groups(all_.dshift, values_.first);
    sum_over_groups(all_.dscale, values_.second);
    values_.elements = static_cast<float>(all_.elements * size);
    kernels_.find_slopes(values_);
  }

  detail::Scratch scratch_;
  const Channels& all_;
  const Norm& norm_;
  const ChannelNormKernels& kernels_;
  Range samples_;
  Range channels_;
  int64_t first_;  // Among the channels of all samples.
  int64_t count_;
  Dims shape_;
  Layout per_channel_;
  ConstView x_;
  ConstView result_;
  ChannelValues values_;
};

void update_average(const Channels& all, const Norm::Average& average, const float* current, double correction) {
  if (average.next == nullptr) return;
  detail::Scratch scratch;
  const float* const previous = floats_of(average.previous, all.count, 0, scratch);
  auto* const next = scratch.take<float>(all.count);
  const auto kept = static_cast<float>(1 - all.norm.factor);
  const auto taken = static_cast<float>(all.norm.factor * correction);
  std::transform(previous, previous + all.count, current, next,
                 [=](float old, float fresh) { return kept * old + taken * fresh; });
  write_floats(next, average.next);
}

void write_statistics(const Channels& all) {
  const Norm& norm = all.norm;
  update_average(all, norm.running_mean, all.mean, 1);
  update_average(all, norm.running_variance, all.variance,
                 static_cast<double>(all.elements) / static_cast<double>(max(all.elements - 1, 1)));
  if (norm.inverse) {
    detail::Scratch scratch;
    const float* const ones = floats_of(nullptr, all.groups(), 1, scratch);
    kernels().channel_norm.find_gains({.count = all.groups(),
                                       .epsilon = norm.epsilon,
                                       .scale = ones,
                                       .variance = all.variance,
                                       .gain = all.variance});
  }
  write_floats(all.mean, norm.mean);
  write_floats(all.variance, norm.variance);
}

/// How many steps of `axis` it takes for a part of `x` to lie in long pieces.
int64_t steps_per_piece(const Layout& x, int axis) {
  return divide_up(least_piece_elements, max(std::abs(x.strides()[axis]), 1));
}

/// The length of the even parts of `size` that are no shorter than `least`.
int64_t even_part(int64_t size, int64_t least) { return divide_up(size, max(size / least, 1)); }

}  // namespace

void normalize_channels(const Norm& norm) {
  detail::Scratch scratch;
  const Channels all(norm, scratch);
  const bool one_pass = norm.fixed_statistics && !norm.is_backward();
  const int64_t wanted = one_pass ? all.count * all.samples : divide_up(slab_elements, all.elements);
  const int64_t least_groups = divide_up(max(wanted, steps_per_piece(*norm.x, 1)), all.group_size);
  const int64_t channels = even_part(all.count / all.group_size, least_groups) * all.group_size;
  const int64_t samples =
      channels < all.count ? 1 : even_part(all.samples, max(wanted / all.count, steps_per_piece(*norm.x, 0)));
  const int64_t across = divide_up(all.count, channels);
  const int64_t slabs = divide_up(all.samples, samples) * across;

  // Slabs that would not share out evenly take turns, and each has all the threads.
  const int threads = threads_for(norm.context, nanoseconds_to_move(norm.x->count() * 4) * 3);
  const bool share_out = slabs % threads == 0 || slabs >= int64_t{4} * threads;
  parallel_for(share_out ? threads : 1, slabs, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t sample = i / across * samples;
      const int64_t channel = i % across * channels;
      Slab slab(all, {sample, min(samples, all.samples - sample)}, {channel, min(channels, all.count - channel)});
      norm.is_backward() ? slab.backward() : slab.forward();
    }
  });

  if (norm.computes_statistics()) write_statistics(all);
  write_gradient(all.dscale, all.samples, all.count, norm.dscale, norm.accumulate);
  write_gradient(all.dshift, all.samples, all.count, norm.dshift, norm.accumulate);
}

}  // namespace tenon::cpu
