#include "cpu/kernels/lrn.hpp"

#include "cpu/simd/block.hpp"
#include "cpu/simd/elementary.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

static_assert(lrn_multiple % block_elements == 0);

/// Calls `formula(i, sums)` with each vector of the window's sums.
template <class Formula>
TENON_INLINE void for_each_sum(Window window, int64_t count, Formula formula) {
  for (int64_t i = 0; i < count; i += block_elements) {
    F32 sums[block_vectors] = {};
    for (int64_t j = -window.radius; j <= window.radius; ++j) {
      const float* const terms = window.values + i + j * window.stride;
      TENON_UNROLL
      for (int v = 0; v < block_vectors; ++v) {
        const F32 term = load(terms + v * lanes);
        sums[v] = window.squared ? fma(term, term, sums[v]) : term + sums[v];
      }
    }
    TENON_UNROLL
    for (int v = 0; v < block_vectors; ++v) formula(i + v * lanes, sums[v]);
  }
}

struct Damping {
  F32 factor;   // w^-beta
  F32 inverse;  // 1 / w
};

[[gnu::noinline]] F32 raise(F32 x, float power) { return pow(x, power); }

/// Calls `formula(i, damping)` for each vector. Nearly all networks have a beta of 3/4, which takes just two roots.
template <class Formula>
TENON_INLINE void for_each_damping(const Window& window, Response response, int64_t count, Formula formula) {
  const auto w_of = [&](F32 sums) TENON_LAMBDA { return fma(sums, splat(response.scale), splat(response.k)); };
  if (response.beta == 0.75F) {
    for_each_sum(window, count, [&](int64_t i, F32 sums) TENON_LAMBDA {
      const F32 root = 1.0F / sqrt(w_of(sums));
      formula(i, Damping{root * sqrt(root), root * root});
    });
  } else {
    for_each_sum(window, count, [&](int64_t i, F32 sums) TENON_LAMBDA {
      formula(i, Damping{raise(w_of(sums), -response.beta), 1.0F / w_of(sums)});
    });
  }
}

void sum(const Window& window, float* to, int64_t count) {
  for_each_sum(window, count, [&](int64_t i, F32 sums) TENON_LAMBDA { store(to + i, sums); });
}

void forward(const Window& window, Response response, const float* x, float* y, int64_t count) {
  for_each_damping(window, response, count,
                   [&](int64_t i, Damping damping) TENON_LAMBDA { store(y + i, load(x + i) * damping.factor); });
}

// The zeros between rows must stay zeros, even where w is 0 or NaN.
void split_gradient(const Window& window, Response response, const float* x, const float* dy, float* direct,
                    float* shared, int64_t count) {
  for_each_damping(window, response, count, [&](int64_t i, Damping damping) TENON_LAMBDA {
    const F32 value = load(x + i);
    const F32 gradient = load(dy + i) * damping.factor;
    store(direct + i, gradient);
    store(shared + i, select(value == 0, F32{}, value * gradient * damping.inverse));
  });
}

void join_gradient(const Window& window, Response response, const float* x, float* direct, int64_t count) {
  const float weight = -2 * response.scale * response.beta;
  for_each_sum(window, count, [&](int64_t i, F32 sums) TENON_LAMBDA {
    store(direct + i, fma(weight * load(x + i), sums, load(direct + i)));
  });
}

}  // namespace

extern constinit const LrnKernels lrn_kernels{
    .sum = sum, .forward = forward, .split_gradient = split_gradient, .join_gradient = join_gradient};

}  // namespace tenon::cpu::TENON_TARGET
