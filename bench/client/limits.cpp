#include <omp.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#endif

#include <cstdlib>
#include <cstring>
#include <memory>

#include "workload.hpp"

namespace bench {
namespace {

// Enough independent sums to cover the latency of the multiply-add units: two on x86-64, and up to four on Arm.
#if defined(__x86_64__)
constexpr int chains = 12;
#else
constexpr int chains = 24;
#endif

/// Repeats `step`, which does `per_lane` multiply-adds in each 32-bit lane, until it has done `count`.
template <class Vector, int per_lane, void (&step)(Vector& sum, Vector& factor)>
void repeat(double count) {
  constexpr int per_step = sizeof(Vector) / sizeof(float) * per_lane;
  volatile std::remove_reference_t<decltype(Vector{}[0])> opaque = 0;
  Vector factor = opaque - Vector{};
  Vector sums[chains];
#pragma GCC unroll 24
  for (Vector& sum : sums) sum = opaque - Vector{};
  for (auto steps = static_cast<int64_t>(count / (chains * per_step)); steps > 0; --steps) {
#pragma GCC unroll 24
    for (Vector& sum : sums) step(sum, factor);
  }
#pragma GCC unroll 24
  for (const Vector& sum : sums) opaque = sum[0];
}

using Kernel = void (*)(double count);
using Floats4 = float __attribute__((vector_size(16)));

#if defined(__x86_64__)

// A macro, because a template cannot choose its target. The empty statement keeps the compiler from sharing products.
// NOLINTBEGIN(bugprone-macro-parentheses): Vector is a type.
#define BENCH_PEAK(name, isa, Vector, per_lane, next_sum)              \
  [[gnu::target(isa)]] void name##_step(Vector& sum, Vector& factor) { \
    sum = next_sum;                                                    \
    asm volatile("" : "+v"(sum), "+v"(factor));                        \
  }                                                                    \
  [[gnu::target(isa), gnu::flatten]] void name(double count) { repeat<Vector, per_lane, name##_step>(count); }
// NOLINTEND(bugprone-macro-parentheses)

using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));
using Bits128 = long long __attribute__((vector_size(16)));
using Bits256 = long long __attribute__((vector_size(32)));
using Bits512 = long long __attribute__((vector_size(64)));

BENCH_PEAK(f32_sse2, "sse2", Floats4, 1, sum + factor * factor)
BENCH_PEAK(f32_avx2, "avx2,fma", Floats8, 1, sum + factor * factor)
BENCH_PEAK(f32_avx512, "avx512f", Floats16, 1, sum + factor * factor)
BENCH_PEAK(bf16_avx512, "avx512bf16", Floats16, 2, _mm512_dpbf16_ps(sum, __m512bh(factor), __m512bh(factor)))
// Without VNNI, exact sums multiply pairs of 16-bit values.
BENCH_PEAK(int8_sse2, "sse2", Bits128, 2, _mm_add_epi32(sum, _mm_madd_epi16(factor, factor)))
BENCH_PEAK(int8_avx2, "avx2", Bits256, 2, _mm256_add_epi32(sum, _mm256_madd_epi16(factor, factor)))
BENCH_PEAK(int8_avx512, "avx512bw", Bits512, 2, _mm512_add_epi32(sum, _mm512_madd_epi16(factor, factor)))
BENCH_PEAK(int8_avx2_vnni, "avxvnni", Bits256, 4, _mm256_dpbusd_avx_epi32(sum, factor, factor))
BENCH_PEAK(int8_avx512_vnni, "avx512vnni", Bits512, 4, _mm512_dpbusd_epi32(sum, factor, factor))

bool has_avx_vnni() {
  unsigned eax = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 1, &eax, &unused, &unused, &unused) != 0 && (eax & bit_AVXVNNI) != 0;
}

Kernel peak_kernel(memory::data_type type) {
  const struct {
    const char* name;
    bool present;
    Kernel f32, bf16, int8;
  } targets[] = {
      {"baseline", true, f32_sse2, f32_sse2, int8_sse2},
      {"avx2", __builtin_cpu_supports("avx2") != 0, f32_avx2, f32_avx2, int8_avx2},
      {"avx2_vnni", has_avx_vnni(), f32_avx2, f32_avx2, int8_avx2_vnni},
      {"avx512", __builtin_cpu_supports("avx512bw") != 0, f32_avx512, f32_avx512, int8_avx512},
      {"avx512_vnni", __builtin_cpu_supports("avx512vnni") != 0, f32_avx512, f32_avx512, int8_avx512_vnni},
      {"avx512_bf16", __builtin_cpu_supports("avx512bf16") != 0, f32_avx512, bf16_avx512, int8_avx512_vnni},
  };
  const char* cap = std::getenv("TENON_ISA");
  const auto* best = targets;
  for (const auto& target : targets) {
    if (target.present) best = &target;
    if (cap != nullptr && std::strcmp(cap, target.name) == 0) break;
  }
  return is_int8(type) ? best->int8 : type == memory::data_type::bf16 ? best->bf16 : best->f32;
}

#else

void f32_step(Floats4& sum, Floats4& factor) { sum = sum * factor + factor; }

// Here the f32 peak stands for every type.
Kernel peak_kernel(memory::data_type /*type*/) { return repeat<Floats4, 1, f32_step>; }

#endif

}  // namespace

std::function<void()> arithmetic_limit(double multiply_adds, memory::data_type type) {
  const Kernel kernel = peak_kernel(type);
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
