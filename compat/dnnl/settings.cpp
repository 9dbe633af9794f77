// The process-wide switches, but for verbose mode. As in oneDNN, the environment is read at first use, a function
// overrides it, and a value that names nothing is ignored.

#include "dnnl/settings.hpp"

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "dnnl/guard.hpp"
#include "dnnl/runtime.hpp"
#include "tenon/detail/instruction_set.hpp"
#include "tenon/runtime.hpp"

namespace tenon::onednn {
namespace {

/// One of oneDNN's instruction sets, and the best of Tenon's that it allows.
struct Isa {
  dnnl_cpu_isa_t value;
  std::string_view name;
  const char* cap;
};

constexpr Isa isas[] = {
    {dnnl_cpu_isa_all, "ALL", ""},
    {dnnl_cpu_isa_sse41, "SSE41", "baseline"},
    {dnnl_cpu_isa_avx, "AVX", "baseline"},
    {dnnl_cpu_isa_avx2, "AVX2", "avx2"},
    {dnnl_cpu_isa_avx2_vnni, "AVX2_VNNI", "avx2_vnni"},
    {dnnl_cpu_isa_avx512_core, "AVX512_CORE", "avx512"},
    {dnnl_cpu_isa_avx512_core_vnni, "AVX512_CORE_VNNI", "avx512_vnni"},
    {dnnl_cpu_isa_avx512_core_bf16, "AVX512_CORE_BF16", "avx512_bf16"},
    {dnnl_cpu_isa_avx512_core_amx, "AVX512_CORE_AMX", ""},
};

template <class Field, class Value>
const Isa* find_isa(Field Isa::*field, const Value& value) {
  for (const Isa& isa : isas) {
    if (isa.*field == value) return &isa;
  }
  return nullptr;
}

constinit std::atomic<const Isa*> max_isa = nullptr;

const char* isa_cap() {
  const Isa* isa = max_isa != nullptr ? max_isa.load() : find_isa(&Isa::name, setting("MAX_CPU_ISA"));
  return isa != nullptr ? isa->cap : "";
}

[[maybe_unused]] const bool caps_from_load = detail::cap_instruction_set(isa_cap);

constexpr int unsettled = -1;
constinit std::atomic<int> isa_hints = unsettled;

/// Whether the hints were still open, and so are now `hints`.
bool settle_hints(dnnl_cpu_isa_hints_t hints) {
  int open = unsettled;
  return isa_hints.compare_exchange_strong(open, hints);
}

dnnl_fpmath_mode_t fpmath_mode_named(const std::string& name) {
  if (name == "BF16") return dnnl_fpmath_mode_bf16;
  if (name == "F16") return dnnl_fpmath_mode_f16;
  return name == "ANY" ? dnnl_fpmath_mode_any : dnnl_fpmath_mode_strict;
}

std::atomic<dnnl_fpmath_mode_t>& fpmath_mode() {
  static std::atomic<dnnl_fpmath_mode_t> mode = fpmath_mode_named(setting("DEFAULT_FPMATH_MODE"));
  return mode;
}

std::atomic<int>& cache_capacity() {
  static std::atomic<int> capacity = number_setting("PRIMITIVE_CACHE_CAPACITY", 1024);
  return capacity;
}

}  // namespace

std::string setting(const char* name) {
  for (const std::string prefix : {"ONEDNN_", "DNNL_"}) {
    const char* found = std::getenv((prefix + name).c_str());
    if (found == nullptr || *found == '\0') continue;
    std::string value = found;
    for (char& letter : value) letter = 'a' <= letter && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    return value;
  }
  return "";
}

int number_setting(const char* name, int otherwise) {
  const std::string text = setting(name);
  int number = text.empty() ? otherwise : 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

dnnl_fpmath_mode_t default_fpmath_mode() { return fpmath_mode(); }

dnnl_fpmath_mode_t checked(dnnl_fpmath_mode_t mode) {
  require(static_cast<unsigned>(mode) <= dnnl_fpmath_mode_any, "mode", mode, " is no fpmath mode");
  return mode;
}

extern "C" {

dnnl_status_t dnnl_set_max_cpu_isa(dnnl_cpu_isa_t isa) {
  return guarded([&] {
    const Isa* found = find_isa(&Isa::value, isa);
    require(found != nullptr, "isa", Named{dnnl_cpu_isa2str, isa}, " cannot be a cap");
    const Isa* none = nullptr;
    require(detail::cap_instruction_set(isa_cap) && max_isa.compare_exchange_strong(none, found), "isa",
            "it can be set once, before the first primitive");
  });
}

dnnl_cpu_isa_t dnnl_get_effective_cpu_isa() {
  const Isa* isa = nullptr;
  guarded([&] { isa = find_isa(&Isa::cap, std::string_view(instruction_set())); });
  return isa != nullptr ? isa->value : dnnl_cpu_isa_all;
}

dnnl_status_t dnnl_set_cpu_isa_hints(dnnl_cpu_isa_hints_t hints) {
  return guarded([&] {
    require(static_cast<unsigned>(hints) <= dnnl_cpu_isa_prefer_ymm, "hints", hints, " is no hint");
    if (!settle_hints(hints)) throw std::runtime_error("the hints can be set once, before they are read");
  });
}

dnnl_cpu_isa_hints_t dnnl_get_cpu_isa_hints() {
  guarded(
      [] { settle_hints(setting("CPU_ISA_HINTS") == "PREFER_YMM" ? dnnl_cpu_isa_prefer_ymm : dnnl_cpu_isa_no_hints); });
  return isa_hints == dnnl_cpu_isa_prefer_ymm ? dnnl_cpu_isa_prefer_ymm : dnnl_cpu_isa_no_hints;
}

dnnl_status_t dnnl_get_default_fpmath_mode(dnnl_fpmath_mode_t* mode) {
  return guarded([&] { required(mode, "mode") = fpmath_mode(); });
}

dnnl_status_t dnnl_set_default_fpmath_mode(dnnl_fpmath_mode_t mode) {
  return guarded([&] { fpmath_mode() = checked(mode); });
}

dnnl_status_t dnnl_get_primitive_cache_capacity(int* capacity) {
  return guarded([&] { required(capacity, "capacity") = cache_capacity(); });
}

dnnl_status_t dnnl_set_primitive_cache_capacity(int capacity) {
  return guarded([&] {
    require(capacity >= 0, "capacity", capacity, " is negative");
    cache_capacity() = capacity;
  });
}

dnnl_status_t dnnl_set_jit_dump(int /*enable*/) { return dnnl_success; }
dnnl_status_t dnnl_set_jit_profiling_jitdumpdir(const char* /*directory*/) { return dnnl_success; }

dnnl_status_t dnnl_set_jit_profiling_flags(unsigned flags) {
  constexpr unsigned known =
      DNNL_JIT_PROFILE_VTUNE | DNNL_JIT_PROFILE_LINUX_PERF | DNNL_JIT_PROFILE_LINUX_JITDUMP_USE_TSC;
  return guarded([&] { require((flags & ~known) == 0, "flags", flags, " has a bit that is no flag"); });
}

}  // extern "C"
}  // namespace tenon::onednn
