#include "cpu/kernels/map.hpp"
#include "cpu/kernels/moments.hpp"
#include "cpu/kernels/norm.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// This many rows with the same channels are added in registers, since it is the stores that limit a sum in memory.
constexpr int rows_at_once = 4;

/// A summing pass over a tile of (x, center, first, second), and then dy if it is `weighted`.
template <class T, bool weighted>
class TileSums {
 public:
  static void run(const Tile& tile) {
    const int64_t columns = tile.columns;
    const bool same_channels = (tile.row_bytes[center] | tile.row_bytes[first]) == 0;
    for (int64_t row = 0, left = tile.count; left > 0;) {
      const TileSums sums(tile, row);
      int rows = 1;
      if (tile.uniform) {
        sums.along(min(columns, left), left <= columns ? tile.last_ahead_bytes : tile.ahead_bytes);
      } else if (same_channels && left >= rows_at_once * columns) {
        sums.template down<rows_at_once>(columns);
        rows = rows_at_once;
      } else {
        sums.template down<1>(min(columns, left));
      }
      row += rows;
      left -= rows * columns;
    }
  }

 private:
  enum Operand { x, center, first, second, dy };

  TENON_INLINE TileSums(const Tile& tile, int64_t row)
      : x_(row_of<T>(tile, x, row)),
        dy_(weighted ? row_of<T>(tile, dy, row) : x_),
        center_(row_of<float>(tile, center, row)),
        first_(row_of<float>(tile, first, row)),
        second_(row_of<float>(tile, second, row)),
        x_stride_(tile.row_bytes[x] / int64_t{sizeof(T)}),
        dy_stride_(weighted ? tile.row_bytes[dy] / int64_t{sizeof(T)} : 0) {}

  template <class Element>
  TENON_INLINE static Element* row_of(const Tile& tile, Operand operand, int64_t row) {
    return static_cast<Element*>(advance(tile.data[operand], row * tile.row_bytes[operand]));
  }

  template <class Extent>
  TENON_INLINE void add(int row, int64_t i, Extent extent, F32 about, Sums& sums) const {
    const F32 deviation = zero_beyond(extent, load(x_ + row * x_stride_ + i, extent) - about);
    if constexpr (weighted) {
      const F32 weight = load(dy_ + row * dy_stride_ + i, extent);
      sums.first += weight;
      sums.second = fma(weight, deviation, sums.second);
    } else {
      add_deviation(deviation, sums);
    }
  }

  /// A row of one channel.
  TENON_INLINE void along(int64_t length, const int64_t* ahead) const {
    const F32 about = splat(*center_);
    const auto look_ahead = [&](int64_t i) TENON_LAMBDA {
      prefetch_run<block_elements>(x_ + i, ahead[x]);
      if constexpr (weighted) prefetch_run<block_elements>(dy_ + i, ahead[dy]);
    };
    const Sums total = sum_row(
        length, look_ahead, [&](int64_t i, auto extent, Sums& sums) TENON_LAMBDA { add(0, i, extent, about, sums); });
    *first_ += sum_lanes(total.first);
    *second_ += sum_lanes(total.second);
  }

  /// Rows with a channel in each column.
  template <int rows>
  TENON_INLINE void down(int64_t length) const {
    const auto step = [&](int64_t i, auto extent) TENON_LAMBDA {
      const F32 about = load(center_ + i, extent);
      Sums sums = {load(first_ + i, extent), load(second_ + i, extent)};
      TENON_UNROLL
      for (int row = 0; row < rows; ++row) {
        prefetch_run<lanes>(x_ + row * x_stride_ + i, rows * x_stride_ * int64_t{sizeof(T)});
        if constexpr (weighted) prefetch_run<lanes>(dy_ + row * dy_stride_ + i, rows * dy_stride_ * int64_t{sizeof(T)});
        add(row, i, extent, about, sums);
      }
      store(first_ + i, sums.first, extent);
      store(second_ + i, sums.second, extent);
    };
    int64_t i = 0;
#pragma GCC unroll 1
    for (; i + lanes <= length; i += lanes) step(i, Whole{});
    if (i < length) step(i, Part(length - i));
  }

  const T* x_;
  const T* dy_;
  const float* center_;
  float* first_;
  float* second_;
  int64_t x_stride_;
  int64_t dy_stride_;
};

// One kernel with and without ReLU, since the comparison hides behind the memory traffic.
template <class T>
[[gnu::noinline]] void affine_above(const Tile& tile, float floor) {
  map_tile<Output<T>, Input<T>, Parameter, Parameter, Parameter>(
      tile, [floor](F32& y, F32 x, F32 mean, F32 gain, F32 shift) {
        y = at_least(fma(x - mean, gain, shift), splat(floor));
      });
}

template <class T, bool relu>
void affine(const Tile& tile) {
  affine_above<T>(tile, relu ? 0 : -infinity);
}

template <class T>
void affine_with_mask(const Tile& tile) {
  map_tile<Output<T>, Input<T>, Parameter, Parameter, Parameter, Output<bool>>(
      tile, [](F32& y, F32 x, F32 mean, F32 gain, F32 shift, F32& mask) {
        y = at_least(fma(x - mean, gain, shift), F32{});
        mask = select(y > 0, y, F32{});
      });
}

void affine_with_slope(const Tile& tile) {
  map_tile<Output<float>, Input<float>, Parameter, Parameter, Parameter, Parameter>(
      tile, [](F32& y, F32 x, F32 mean, F32 gain, F32 shift, F32 slope) {
        y = fma(x - mean, gain, shift);
        y = select(y > 0, y, slope * y);
      });
}

template <class T>
void gate(const Tile& tile) {
  map_tile<Output<T>, Input<T>, Input<uint8_t>>(tile,
                                                [](F32& dx, F32 dy, F32 mask) { dx = select(mask != 0, dy, F32{}); });
}

// The offset holds -slope * mean. That rounds no worse than the f32 mean that it comes from.
template <class T>
void gradient(const Tile& tile) {
  map_tile<Output<T>, Input<T>, Input<T>, Parameter, Parameter, Parameter>(
      tile, [](F32& dx, F32 dy, F32 x, F32 gain, F32 slope, F32 offset) { dx = fma(gain, dy, fma(slope, x, offset)); });
}

/// What `choose` gives for `type` if that is among `Narrow`, and otherwise for f32.
template <class... Narrow, class Choose>
TypedKernel for_type(Type type, Choose choose) {
  TypedKernel kernel = {choose(float{}), Type::f32};
  ((kernel = type == type_of<Narrow> ? TypedKernel{choose(Narrow{}), type} : kernel), ...);
  return kernel;
}

TypedKernel find_deviations(Type type) {
  return for_type<BFloat16, Float16>(type, []<class T>(T /*tag*/) { return &TileSums<T, false>::run; });
}

TypedKernel find_affine(Type type, NormEnding ending) {
  if (ending == NormEnding::leaky_relu) return {affine_with_slope, Type::f32};
  if (ending == NormEnding::masked_relu) {
    return for_type<BFloat16>(type, []<class T>(T /*tag*/) { return &affine_with_mask<T>; });
  }
  return for_type<BFloat16, Float16, int8_t>(
      type, [=]<class T>(T /*tag*/) { return ending == NormEnding::relu ? &affine<T, true> : &affine<T, false>; });
}

TypedKernel find_gate(Type type) {
  return for_type<BFloat16>(type, []<class T>(T /*tag*/) { return &gate<T>; });
}

TypedKernel find_correlations(Type type) {
  return for_type<BFloat16, Float16>(type, []<class T>(T /*tag*/) { return &TileSums<T, true>::run; });
}

TypedKernel find_gradient(Type type) {
  return for_type<BFloat16, Float16>(type, []<class T>(T /*tag*/) { return &gradient<T>; });
}

bool find_moments(const ChannelValues& values) {
  I32 inaccurate = {};
  for_each_vector(values.count, [&](int64_t i, auto extent) TENON_LAMBDA {
    const Moments moments = moments_about(load(values.mean + i, extent), load(values.first + i, extent),
                                          load(values.second + i, extent), values.elements);
    store(values.mean + i, moments.mean, extent);
    store(values.variance + i, moments.variance, extent);
    inaccurate |= moments.inaccurate;
  });
  return !any(inaccurate);
}

void find_gains(const ChannelValues& values) {
  for_each_vector(values.count, [&](int64_t i, auto extent) TENON_LAMBDA {
    const F32 deviation = sqrt(load(values.variance + i, extent) + values.epsilon);
    store(values.gain + i, load(values.scale + i, extent) / deviation, extent);
  });
}

void find_terms(const ChannelValues& values) {
  for_each_vector(values.count, [&](int64_t i, auto extent) TENON_LAMBDA {
    const F32 deviation = sqrt(load(values.variance + i, extent) + values.epsilon);
    store(values.second + i, load(values.second + i, extent) / deviation, extent);
  });
}

void find_slopes(const ChannelValues& values) {
  for_each_vector(values.count, [&](int64_t i, auto extent) TENON_LAMBDA {
    const F32 inverse = inverse_deviation(load(values.variance + i, extent), values.epsilon);
    const F32 share = -inverse / values.elements;
    const F32 slope = load(values.second + i, extent) * share * inverse;
    store(values.first + i, fma(-slope, load(values.mean + i, extent), load(values.first + i, extent) * share), extent);
    store(values.second + i, slope, extent);
  });
}

}  // namespace

extern constinit const ChannelNormKernels channel_norm_kernels{
    .deviations = find_deviations,
    .affine = find_affine,
    .gate = find_gate,
    .correlations = find_correlations,
    .gradient = find_gradient,
    .find_moments = find_moments,
    .find_gains = find_gains,
    .find_terms = find_terms,
    .find_slopes = find_slopes,
};

}  // namespace tenon::cpu::TENON_TARGET
