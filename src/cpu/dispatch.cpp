#include <strings.h>

#if defined(__aarch64__)
#include <sys/auxv.h>
#else
#include <cpuid.h>
#endif

#include <atomic>
#include <cstdlib>
#include <iterator>
#include <string>

#include "cpu/kernels.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/instruction_set.hpp"
#include "tenon/detail/trace.hpp"
#include "tenon/runtime.hpp"

namespace tenon::cpu {

// clang-format off
namespace baseline { extern const Kernels table; }
namespace avx2 { extern const Kernels table; }
namespace avx512 { extern const Kernels table; }
namespace neon { extern const Kernels table; }
// clang-format on

namespace {

/// A compiled target, and the dot instructions that its matrix kernels may add.
struct InstructionSet {
  const char* name;
  const Kernels& kernels;
  DotInstructions dot;
  bool (*present)();
};

#if defined(__aarch64__)

// From worst to best.
constexpr InstructionSet instruction_sets[] = {
    {"neon", neon::table, {}, [] { return true; }},
    {"neon_dot", neon::table, {.int8 = true}, [] { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }},
};

#else

// Every CPU with AVX2 has F16C too.
bool has_avx2() {
  __builtin_cpu_init();  // A client may compute during static initialisation.
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

// clang 14 has no name for this one in __builtin_cpu_supports.
bool has_avx2_vnni() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return has_avx2() && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax & bit_AVXVNNI) != 0;
}

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

bool has_avx512_vnni() { return has_avx512() && __builtin_cpu_supports("avx512vnni"); }
bool has_avx512_bf16() { return has_avx512_vnni() && __builtin_cpu_supports("avx512bf16"); }

// From worst to best.
constexpr InstructionSet instruction_sets[] = {
    {"baseline", baseline::table, {}, [] { return true; }},
    {"avx2", avx2::table, {}, has_avx2},
    {"avx2_vnni", avx2::table, {.int8 = true}, has_avx2_vnni},
    {"avx512", avx512::table, {}, has_avx512},
    {"avx512_vnni", avx512::table, {.int8 = true}, has_avx512_vnni},
    {"avx512_bf16", avx512::table, {.int8 = true, .bf16 = true}, has_avx512_bf16},
};

#endif

constexpr const InstructionSet& best = *(std::end(instruction_sets) - 1);

const InstructionSet* named(const char* name) {
  for (const InstructionSet& set : instruction_sets) {
    if (strcasecmp(set.name, name) == 0) return &set;
  }
  return nullptr;
}

const InstructionSet& cap_from_environment() {
  const char* cap = std::getenv("TENON_ISA");
  if (cap == nullptr || *cap == '\0') return best;
  if (const InstructionSet* set = named(cap)) return *set;
  std::string names;
  for (const InstructionSet& set : instruction_sets) names += detail::text(names.empty() ? "" : ", ", set.name);
  detail::fail(ErrorKind::invalid_argument, "TENON_ISA", '"', cap, "\" is none of ", names);
}

// Null once the set is chosen.
constinit std::atomic<const char* (*)()> front_door_cap = +[] { return ""; };

// A cap also excludes the dot instructions that it does not name: avx512 falls back to avx2, never to avx2_vnni.
bool within(const InstructionSet& set, const InstructionSet& cap) {
  return &set <= &cap && (cap.dot.int8 || !set.dot.int8) && (cap.dot.bf16 || !set.dot.bf16);
}

const InstructionSet& choose() {
  const InstructionSet& cap = cap_from_environment();
  const auto ask = front_door_cap.exchange(nullptr);
  const InstructionSet* const other_cap = ask != nullptr ? named(ask()) : nullptr;
  const InstructionSet* set = &cap;
  while (!within(*set, cap) || (other_cap != nullptr && !within(*set, *other_cap)) || !set->present()) --set;
  if (detail::tracing()) detail::trace(detail::text("version ", version(), ", instruction set ", set->name));
  return *set;
}

const InstructionSet& chosen() {
  static const InstructionSet& set = choose();
  return set;
}

}  // namespace

const Kernels& kernels() { return chosen().kernels; }

DotInstructions dot_instructions() { return chosen().dot; }

}  // namespace tenon::cpu

const char* tenon::instruction_set() { return cpu::chosen().name; }

bool tenon::detail::cap_instruction_set(const char* (*cap)()) {
  auto before = cpu::front_door_cap.load();
  return before != nullptr && cpu::front_door_cap.compare_exchange_strong(before, cap);
}
