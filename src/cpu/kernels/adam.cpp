#include "cpu/kernels/adam.hpp"

#include "cpu/kernels/map.hpp"
#include "cpu/simd/activation.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// The moments of a weight that gets no gradient would otherwise decay into subnormals, which are slow, and stay there.
TENON_INLINE F32 smooth(F32 average, F32 value, Smoothing shares) {
  const F32 next = fma(average, splat(shares.old), value * shares.fresh);
  return select(abs(next) < 0x1p-126F, F32{}, next);
}

TENON_INLINE void observe(const AdamStep& step, F32 gradient, F32 weights, F32& mean, F32& mean_square) {
  const F32 g = fma(weights, splat(step.penalty), gradient * step.gradient_scale);
  mean = smooth(mean, g, step.mean);
  mean_square = smooth(mean_square, g * g, step.mean_square);
}

TENON_INLINE F32 descent(const AdamStep& step, F32 weights, F32 mean, F32 mean_square) {
  return fma(weights, splat(step.shrinkage), mean / (sqrt(mean_square) + step.epsilon) * step.rate);
}

template <class T>
void update(const Tile& tile, const AdamStep& step) {
  map_tile<State<T>, State<T>, State<T>, Input<T>>(
      tile, [step](F32& weights, F32& mean, F32& mean_square, F32 gradient) TENON_LAMBDA {
        observe(step, gradient, weights, mean, mean_square);
        weights -= descent(step, weights, mean, mean_square);
      });
}

template <class T>
void update_with_maximum(const Tile& tile, const AdamStep& step) {
  map_tile<State<T>, State<T>, State<T>, Input<T>, State<T>>(
      tile, [step](F32& weights, F32& mean, F32& mean_square, F32 gradient, F32& greatest) TENON_LAMBDA {
        observe(step, gradient, weights, mean, mean_square);
        greatest = maximum(greatest, mean_square);
        weights -= descent(step, weights, mean, greatest);
      });
}

AdamKernels::Kernel find(Type type, bool with_maximum) {
  if (with_maximum) return type == Type::bf16 ? update_with_maximum<BFloat16> : update_with_maximum<float>;
  return type == Type::bf16 ? update<BFloat16> : update<float>;
}

}  // namespace

extern constinit const AdamKernels adam_kernels{.find = find};

}  // namespace tenon::cpu::TENON_TARGET
