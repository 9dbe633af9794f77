#include <omp.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "workload.hpp"

namespace bench {
namespace {

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

// Enough independent sums to cover the latency of the multiply-add units: two on x86-64, and up to four on Arm.
#if defined(__aarch64__)
constexpr int chains = 24;
#else
constexpr int chains = 12;
#endif

template <class Vector>
[[gnu::always_inline]] inline void multiply_add(double count) {
  constexpr int lanes = sizeof(Vector) / sizeof(float);
  volatile float opaque = 0.5F;
  const Vector factor = opaque - Vector{};
  Vector sums[chains];
#pragma GCC unroll 24
  for (Vector& sum : sums) sum = opaque - Vector{};
  for (auto steps = static_cast<int64_t>(count / (chains * lanes)); steps > 0; --steps) {
#pragma GCC unroll 24
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
#pragma GCC unroll 24
  for (const Vector& sum : sums) opaque = sum[0];
}

#if defined(__x86_64__)
[[gnu::target("avx512f")]] void multiply_add_avx512(double count) { multiply_add<Floats16>(count); }
[[gnu::target("avx2,fma")]] void multiply_add_avx2(double count) { multiply_add<Floats8>(count); }
#endif
void multiply_add_baseline(double count) { multiply_add<Floats4>(count); }

}  // namespace

std::function<void()> arithmetic_limit(double multiply_adds) {
  auto* kernel = multiply_add_baseline;
#if defined(__x86_64__)
  const char* variable = std::getenv("TENON_ISA");
  const std::string cap = variable != nullptr ? variable : "";
  if (cap != "baseline" && __builtin_cpu_supports("fma")) kernel = multiply_add_avx2;
  if (cap != "baseline" && !cap.starts_with("avx2") && __builtin_cpu_supports("avx512f")) kernel = multiply_add_avx512;
#endif
  return [=] {
    if (omp_get_max_threads() == 1) return kernel(multiply_adds);
#pragma omp parallel
    kernel(multiply_adds / omp_get_num_threads());
  };
}

std::function<void()> memory_limit(int64_t bytes) {
  const int64_t share = bytes / 2 / omp_get_max_threads();
  const auto from = std::make_shared<std::vector<char>>(bytes / 2, 1);
  const auto to = std::make_shared<std::vector<char>>(bytes / 2);
  const auto copy = [=](int64_t thread) {
    std::memcpy(to->data() + thread * share, from->data() + thread * share, share);
  };
  return [=] {
    if (omp_get_max_threads() == 1) return copy(0);
#pragma omp parallel
    copy(omp_get_thread_num());
  };
}

}  // namespace bench
