// Layer and RMS norm. A batch of rows is summed, its statistics are found with a row in each lane, and it is finished
// while it is still in L1. Each of the two passes prefetches for the other, so that memory is never idle.

#include "cpu/kernels/map.hpp"
#include "cpu/kernels/moments.hpp"
#include "cpu/kernels/norm.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// A batch holds about this many elements, so that it stays in L1 beside the next one and the parameters.
constexpr int64_t forward_batch_elements = 4096;
constexpr int64_t backward_batch_elements = 1024;

/// Stores `formula(i, extent)` for each vector of a row, and calls `look_ahead(i)` on each block.
template <class T, class LookAhead, class Formula>
TENON_INLINE void write_row(T* row, int64_t columns, bool streaming, LookAhead look_ahead, Formula formula) {
  int64_t i = 0;
  for (; i + block_elements <= columns; i += block_elements) {
    look_ahead(i);
    F32 block[block_vectors];
    TENON_UNROLL
    for (int v = 0; v < block_vectors; ++v) block[v] = formula(i + v * lanes, Whole{});
    store_block(row + i, block, streaming);
  }
#pragma GCC unroll 1
  for (; i + lanes <= columns; i += lanes) store(row + i, formula(i, Whole{}));
  if (i < columns) store(row + i, formula(i, Part(columns - i)), Part(columns - i));
}

/// Lane r of the result is the sum of the lanes of `rows[r]`, in an order that is the same for every r.
template <int width = lanes / 2>
TENON_INLINE F32 sum_each(const F32 (&rows)[2 * width]) {
  F32 halved[width];
  TENON_UNROLL
  for (int r = 0; r < width; ++r) {
    halved[r] =
        shuffle<Blocks<width, 0>>(rows[r], rows[r + width]) + shuffle<Blocks<width, 1>>(rows[r], rows[r + width]);
  }
  if constexpr (width > 1) {
    return sum_each<width / 2>(halved);
  } else {
    return halved[0];
  }
}

/// One float for each row of a batch.
struct PerRow {
  TENON_INLINE F32 get() const { return load(values); }
  TENON_INLINE void set(F32 all) { store(values, all); }

  TENON_INLINE void read(NormRows::Strided<float> from, int64_t first, int count) {
    if (from.data == nullptr) return;
    if (from.stride == 1) return set(load(from.data + first, Part(count)));
    for (int r = 0; r < count; ++r) values[r] = from.data[(first + r) * from.stride];
  }

  TENON_INLINE void write(NormRows::Strided<float> to, int64_t first, int count) const {
    if (to.data == nullptr) return;
    if (to.stride == 1) return store(to.data + first, get(), Part(count));
    for (int r = 0; r < count; ++r) to.data[(first + r) * to.stride] = values[r];
  }

  alignas(F32) float values[lanes] = {};
};

template <class T>
class Batches {
 public:
  Batches(const NormRows& rows, int64_t batch_elements)
      : rows_(rows), size_(static_cast<int>(max(1, min(batch_elements / rows.columns, lanes)))) {}

  template <bool is_backward>
  TENON_INLINE void run() {
    for (first_ = 0; first_ < rows_.count; first_ += size_) {
      count_ = static_cast<int>(min(size_, rows_.count - first_));
      is_backward ? backward() : forward();
    }
    if (rows_.traffic == Traffic::streamed) finish_streaming();
  }

 private:
  TENON_INLINE void forward() {
    if (rows_.fixed_statistics) {
      read_statistics();
    } else {
      find_statistics();
    }
    const float* const scale = rows_.scale;
    const float* const shift = rows_.shift;
    const int64_t ahead = bytes_ahead(rows_.x);
    for (int r = 0; r < count_; ++r) {
      const T* const x = input(rows_.x, r);
      const F32 mean = splat(mean_.values[r]);
      const F32 inverse = splat(inverse_.values[r]);
      write_row(
          output(r), rows_.columns, rows_.traffic == Traffic::streamed,
          [&](int64_t i) TENON_LAMBDA { prefetch_run<block_elements>(x + i, ahead); },
          [&](int64_t i, auto extent) TENON_LAMBDA {
            return fma((load(x + i, extent) - mean) * inverse, load(scale + i, extent), load(shift + i, extent));
          });
    }
  }

  // With g = dy * scale and z = (x - mean) * inverse: dx = inverse * (g - mean(g) - z * mean(g * z)).
  TENON_INLINE void backward() {
    read_statistics();
    for (int r = 0; r < count_; ++r) sum_gradients(r);
    const float* const scale = rows_.scale;
    const bool fixed = rows_.fixed_statistics;
    const float share = -1.0F / static_cast<float>(rows_.columns);
    PerRow offsets;
    PerRow slopes;
    if (rows_.centered && !fixed) offsets.set(sum_each(first_sums_) * share);
    if (!fixed) slopes.set(sum_each(second_sums_) * share * inverse_.get());
    const int64_t x_ahead = bytes_ahead(rows_.x);
    const int64_t dy_ahead = bytes_ahead(rows_.dy);
    for (int r = 0; r < count_; ++r) {
      const T* const x = input(rows_.x, r);
      const T* const dy = input(rows_.dy, r);
      const F32 mean = splat(mean_.values[r]);
      const F32 inverse = splat(inverse_.values[r]);
      const F32 offset = splat(offsets.values[r]);
      const F32 slope = splat(slopes.values[r]);
      write_row(
          output(r), rows_.columns, rows_.traffic == Traffic::streamed,
          [&](int64_t i) TENON_LAMBDA {
            prefetch_run<block_elements>(x + i, x_ahead);
            prefetch_run<block_elements>(dy + i, dy_ahead);
          },
          [&](int64_t i, auto extent) TENON_LAMBDA {
            const F32 correction = fma(load(x + i, extent) - mean, slope, offset);
            return fma(load(dy + i, extent), load(scale + i, extent), correction) * inverse;
          });
    }
  }

  TENON_INLINE const T* input(NormRows::Strided<const void> from, int r) const {
    return static_cast<const T*>(from.data) + (first_ + r) * from.stride;
  }
  TENON_INLINE T* output(int r) const {
    return static_cast<T*>(rows_.result.data) + (first_ + r) * rows_.result.stride;
  }
  TENON_INLINE int64_t bytes_ahead(NormRows::Strided<const void> from) const {
    return size_ * from.stride * int64_t{sizeof(T)};
  }

  TENON_INLINE float first_of(const T* row) const {
    return (rows_.columns >= lanes ? load(row) : load(row, Part(1)))[0];
  }

  TENON_INLINE auto output_prefetcher(int r) const {
    return [row = output(r), wanted = rows_.traffic == Traffic::prefetched](int64_t i) TENON_LAMBDA {
      if (wanted) prefetch_run<block_elements>(row + i, 0);
    };
  }

  TENON_INLINE void keep(int r, const Sums& sums) {
    first_sums_[r] = sums.first;
    second_sums_[r] = sums.second;
  }

  TENON_INLINE void read_statistics() {
    mean_.read(rows_.mean, first_, count_);
    variance_.read(rows_.variance, first_, count_);
    inverse_.set(rows_.inverse ? variance_.get() : inverse_deviation(variance_.get(), rows_.epsilon));
  }

  TENON_INLINE void find_statistics() {
    for (int r = 0; r < count_ && rows_.centered; ++r) mean_.values[r] = first_of(input(rows_.x, r));
    I32 pending = lane_numbers() < count_;
#pragma GCC unroll 1
    for (int attempt = 0; attempt < 2; ++attempt) {
      for (int r = 0; r < count_; ++r) sum_deviations(r);
      const F32 sum = rows_.centered ? sum_each(first_sums_) : F32{};
      const Moments moments =
          moments_about(mean_.get(), sum, sum_each(second_sums_), static_cast<float>(rows_.columns));
      // A row's bits must not depend on which others share its batch.
      mean_.set(select(pending, moments.mean, mean_.get()));
      variance_.set(select(pending, moments.variance, variance_.get()));
      pending &= moments.inaccurate;
      if (!any(pending)) break;
    }
    inverse_.set(inverse_deviation(variance_.get(), rows_.epsilon));
    mean_.write(rows_.mean, first_, count_);
    (rows_.inverse ? inverse_ : variance_).write(rows_.variance, first_, count_);
  }

  TENON_INLINE void sum_deviations(int r) {
    const T* const x = input(rows_.x, r);
    const F32 pivot = splat(mean_.values[r]);
    keep(r, sum_row(rows_.columns, output_prefetcher(r), [&](int64_t i, auto extent, Sums& sums) TENON_LAMBDA {
           add_deviation(zero_beyond(extent, load(x + i, extent) - pivot), sums);
         }));
  }

  TENON_INLINE void sum_gradients(int r) {
    const T* const x = input(rows_.x, r);
    const T* const dy = input(rows_.dy, r);
    const float* const scale = rows_.scale;
    float* const dscale = rows_.dscale;
    float* const dshift = rows_.dshift;
    const F32 mean = splat(mean_.values[r]);
    const F32 inverse = splat(inverse_.values[r]);
    keep(r, sum_row(rows_.columns, output_prefetcher(r), [&](int64_t i, auto extent, Sums& sums) TENON_LAMBDA {
           const F32 factor = load(scale + i, extent);
           const F32 incoming = load(dy + i, extent);
           const F32 product = incoming * zero_beyond(extent, (load(x + i, extent) - mean) * inverse);
           sums.first = fma(incoming, factor, sums.first);
           sums.second = fma(product, factor, sums.second);
           if (dscale != nullptr) store(dscale + i, load(dscale + i) + product);
           if (dshift != nullptr) store(dshift + i, load(dshift + i) + incoming);
         }));
  }

  const NormRows rows_;
  const int size_;
  int64_t first_ = 0;
  int count_ = 0;
  PerRow mean_;
  PerRow variance_;
  PerRow inverse_;
  F32 first_sums_[lanes] = {};  // For each row, not yet added across lanes.
  F32 second_sums_[lanes] = {};
};

template <class T>
RowNormKernels::Kernel find_for(bool backward) {
  if (backward) return [](const NormRows& rows) { Batches<T>(rows, backward_batch_elements).template run<true>(); };
  return [](const NormRows& rows) { Batches<T>(rows, forward_batch_elements).template run<false>(); };
}

RowNormKernels::Kernel find(Type type, bool backward) {
  if (type == Type::bf16) return find_for<BFloat16>(backward);
  return type == Type::f16 ? find_for<Float16>(backward) : find_for<float>(backward);
}

}  // namespace

extern constinit const RowNormKernels row_norm_kernels{.find = find};

}  // namespace tenon::cpu::TENON_TARGET
