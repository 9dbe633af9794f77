#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "cpu/kernels.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/trace.hpp"
#include "tenon/runtime.hpp"

namespace tenon::cpu {

// clang-format off
namespace baseline { extern const Kernels table; }
namespace avx2 { extern const Kernels table; }
namespace avx512 { extern const Kernels table; }
// clang-format on

namespace {

struct Target {
  const char* name;
  const Kernels& kernels;
  bool (*present)();
};

// Every CPU with AVX2 has F16C too.
bool has_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

// From worst to best.
constexpr Target targets[] = {
    {"baseline", baseline::table, [] { return true; }},
    {"avx2", avx2::table, has_avx2},
    {"avx512", avx512::table, has_avx512},
};

const Target* best_allowed() {
  const char* cap = std::getenv("TENON_ISA");
  if (cap == nullptr || *cap == '\0') return std::end(targets) - 1;
  std::string names;
  for (const Target& target : targets) {
    if (strcasecmp(target.name, cap) == 0) return &target;
    names += detail::text(names.empty() ? "" : ", ", target.name);
  }
  detail::fail(ErrorKind::invalid_argument, "TENON_ISA", '"', cap, "\" is none of ", names);
}

const Target& choose() {
  __builtin_cpu_init();  // A client may compute during static initialisation.
  const Target* target = best_allowed();
  while (!target->present()) --target;
  if (detail::tracing()) detail::trace(detail::text("version ", version(), ", instruction set ", target->name));
  return *target;
}

const Target& chosen() {
  static const Target& target = choose();
  return target;
}

}  // namespace

const Kernels& kernels() { return chosen().kernels; }

}  // namespace tenon::cpu

const char* tenon::instruction_set() { return cpu::chosen().name; }
