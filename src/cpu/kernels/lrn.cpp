#include "cpu/kernels/lrn.hpp"

#include "cpu/simd/block.hpp"
#include "cpu/simd/elementary.hpp"
#include "cpu/simd/root.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

static_assert(lrn_multiple % block_elements == 0);

using Block = F32[block_vectors];

/// Calls `step(v)` for each vector of a block. Successive calls interleave the vectors' chains of dependent operations.
template <class Step>
TENON_INLINE void each(Step step) {
  TENON_UNROLL
  for (int v = 0; v < block_vectors; ++v) step(v);
}

/// Calls `formula(i, sums)` with each block of the window's sums.
template <class Formula>
TENON_INLINE void for_each_sum(Window window, int64_t count, Formula formula) {
  for (int64_t i = 0; i < count; i += block_elements) {
    for (const Upcoming& upcoming : window.upcoming) {
      if (upcoming.data != nullptr)
        prefetch_run<block_elements>(static_cast<const float*>(upcoming.data), i * upcoming.size);
    }
    Block sums = {};
    for (int64_t j = -window.behind; j <= window.ahead; ++j) {
      const float* const terms = window.values + i + j * window.stride;
      if (window.squared) {
        each([&](int v) TENON_LAMBDA { sums[v] = fma(load(terms + v * lanes), load(terms + v * lanes), sums[v]); });
      } else {
        each([&](int v) TENON_LAMBDA { sums[v] += load(terms + v * lanes); });
      }
    }
    formula(i, sums);
  }
}

struct Damping {
  F32 factor;   // w^-beta
  F32 inverse;  // 1 / w
};

[[gnu::noinline]] F32 raise(F32 x, float power) { return pow(x, power); }

/// For a beta of 3/4, and a `w` that is normal and positive, +infinity or NaN. It is quicker than roots and a quotient.
///
/// If q is near w^(-1/4) and h = 1 - w * q^4, then w^-p = q^(4 * p) * (1 + p * h + ...).
TENON_INLINE void three_quarters(const Block& w, Damping (&dampings)[block_vectors]) {
  Block q;
  Block h;
  each([&](int v) TENON_LAMBDA { q[v] = rough_inverse_fourth_root(w[v]); });
  each([&](int v) TENON_LAMBDA { h[v] = fma(-w[v], q[v] * q[v] * (q[v] * q[v]), splat(1.0F)); });
  each([&](int v) TENON_LAMBDA {
    const F32 square = q[v] * q[v];
    const F32 factor = square * q[v] * fma(h[v], splat(0.75F), splat(1.0F));
    const F32 inverse = fma(square * square, h[v], square * square);
    dampings[v] = {select(w[v] == infinity, F32{}, factor), select(w[v] == infinity, F32{}, inverse)};
  });
}

/// Calls `formula(i, w, damping)` for each vector.
template <class Formula>
TENON_INLINE void for_each_damping(const Window& window, Response response, int64_t count, Formula formula) {
  const auto run = [&](auto damp) TENON_LAMBDA {
    for_each_sum(window, count, [&](int64_t i, Block& w) TENON_LAMBDA {
      each([&](int v) TENON_LAMBDA { w[v] = fma(w[v], splat(response.scale), splat(response.k)); });
      Damping dampings[block_vectors];
      damp(w, dampings);
      each([&](int v) TENON_LAMBDA { formula(i + v * lanes, w[v], dampings[v]); });
    });
  };
  if (response.beta == 0.75F && response.k >= 0x1p-126F && response.scale >= 0) {
    run([](const Block& w, auto& dampings) TENON_LAMBDA { three_quarters(w, dampings); });
  } else {
    run([&](const Block& w, auto& dampings) TENON_LAMBDA {
      each([&](int v) TENON_LAMBDA { dampings[v] = {raise(w[v], -response.beta), 1.0F / w[v]}; });
    });
  }
}

void sum(const Window& window, float* to, int64_t count) {
  for_each_sum(window, count, [&](int64_t i, const Block& sums) TENON_LAMBDA { store_block(to + i, sums); });
}

void forward(const Window& window, Response response, const float* x, float* y, float* normalizer, int64_t count) {
  for_each_damping(window, response, count, [&](int64_t i, F32 w, const Damping& damping) TENON_LAMBDA {
    store(y + i, load(x + i) * damping.factor);
    if (normalizer != nullptr) store(normalizer + i, w);
  });
}

// The zeros between rows must stay zeros, even where w is 0 or NaN.
void split_gradient(const Window& window, Response response, const float* x, float* direct, float* shared,
                    int64_t count) {
  for_each_damping(window, response, count, [&](int64_t i, F32 /*w*/, const Damping& damping) TENON_LAMBDA {
    const F32 value = load(x + i);
    const F32 gradient = load(direct + i) * damping.factor;
    store(direct + i, gradient);
    store(shared + i, select(value == 0, F32{}, value * gradient * damping.inverse));
  });
}

void join_gradient(const Window& window, Response response, const float* x, float* direct, int64_t count) {
  const float weight = -2 * response.scale * response.beta;
  for_each_sum(window, count, [&](int64_t first, const Block& sums) TENON_LAMBDA {
    each([&](int v) TENON_LAMBDA {
      const int64_t i = first + v * lanes;
      store(direct + i, fma(weight * load(x + i), sums[v], load(direct + i)));
    });
  });
}

}  // namespace

extern constinit const LrnKernels lrn_kernels{
    .sum = sum, .forward = forward, .split_gradient = split_gradient, .join_gradient = join_gradient};

}  // namespace tenon::cpu::TENON_TARGET
