#include "cpu/kernels/map.hpp"
#include "cpu/kernels/moments.hpp"
#include "cpu/kernels/norm.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

template <class T>
void deviations(const Tile& tile) {
  map_tile<Input<T>, Parameter, Sum, Sum>(tile, [](F32 x, F32 pivot, F32& first, F32& second) {
    first = x - pivot;
    second = first * first;
  });
}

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

template <class T>
void correlations(const Tile& tile) {
  map_tile<Input<T>, Input<T>, Parameter, Sum, Sum>(tile, [](F32 dy, F32 x, F32 mean, F32& first, F32& second) {
    first = dy;
    second = dy * (x - mean);
  });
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
  return for_type<BFloat16, Float16>(type, []<class T>(T /*tag*/) { return &deviations<T>; });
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
  return for_type<BFloat16, Float16>(type, []<class T>(T /*tag*/) { return &correlations<T>; });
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
