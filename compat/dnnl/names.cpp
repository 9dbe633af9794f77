#include <initializer_list>
#include <iterator>

#include "dnnl_debug.h"

namespace {

struct Name {
  unsigned value;
  const char* text;
};

// Where two names share a value, the first in the table is the one given.
const char* name_of(unsigned value, const char* unknown, std::initializer_list<Name> names) {
  for (const Name& name : names) {
    if (name.value == value) return name.text;
  }
  return unknown;
}

const char* nth(unsigned value, const char* unknown, std::initializer_list<const char*> names) {
  return value < names.size() ? names.begin()[value] : unknown;
}

}  // namespace

#define NAME(name, value) {value, #name},
#define ISA_NAME(name, value) {value, "cpu_isa_" #name},
#define TAG_NAME(name) #name,

const char* dnnl_fmt_tag2str(dnnl_format_tag_t value) {
  static constexpr const char* names[] = {"undef", "any", TENON_DNNL_LAYOUT_TAGS(TAG_NAME) "format_tag_last"};
  return static_cast<unsigned>(value) < std::size(names) ? names[value] : "unknown fmt_tag";
}

const char* dnnl_status2str(dnnl_status_t value) {
  return name_of(value, "unknown status", {TENON_DNNL_STATUSES(NAME)});
}

const char* dnnl_dt2str(dnnl_data_type_t value) {
  return name_of(value, "unknown dt", {{0, "undef"}, TENON_DNNL_DATA_TYPES(NAME)});
}

const char* dnnl_prop_kind2str(dnnl_prop_kind_t value) {
  return name_of(value, "unknown prop_kind", {{0, "undef"}, TENON_DNNL_PROP_KINDS(NAME)});
}

const char* dnnl_prim_kind2str(dnnl_primitive_kind_t value) {
  return name_of(value, "unknown prim_kind",
                 {{0, "undef"}, TENON_DNNL_PRIMITIVE_KINDS(NAME) NAME(primitive_kind_max, dnnl_primitive_kind_max)});
}

const char* dnnl_alg_kind2str(dnnl_alg_kind_t value) {
  return name_of(value, "unknown alg_kind", {{0, "undef"}, TENON_DNNL_ALGORITHMS(NAME)});
}

const char* dnnl_rnn_direction2str(dnnl_rnn_direction_t value) {
  return name_of(value, "unknown rnn_direction", {TENON_DNNL_RNN_DIRECTIONS(NAME)});
}

const char* dnnl_cpu_isa2str(dnnl_cpu_isa_t value) {
  return name_of(value, "unknown cpu_isa", {TENON_DNNL_CPU_ISAS(ISA_NAME)});
}

const char* dnnl_fmt_kind2str(dnnl_format_kind_t value) {
  return nth(value, "unknown fmt_kind", {"undef", "any", "blocked", "wino", "rnn_packed"});
}

const char* dnnl_rnn_flags2str(dnnl_rnn_flags_t value) { return nth(value, "unknown rnn_flags", {"undef"}); }

const char* dnnl_engine_kind2str(dnnl_engine_kind_t value) {
  return nth(value, "unknown engine_kind", {"any", "cpu", "gpu"});
}

const char* dnnl_fpmath_mode2str(dnnl_fpmath_mode_t value) {
  return nth(value, "unknown fpmath_mode", {"fpmath_mode_strict", "fpmath_mode_bf16", "fpmath_mode_f16", "any"});
}

const char* dnnl_scratchpad_mode2str(dnnl_scratchpad_mode_t value) {
  return nth(value, "unknown scratchpad_mode", {"library", "user"});
}

const char* dnnl_cpu_isa_hints2str(dnnl_cpu_isa_hints_t value) {
  return nth(value, "unknown cpu_isa_hints", {"cpu_isa_no_hints", "cpu_isa_prefer_ymm"});
}

const char* dnnl_runtime2str(unsigned value) {
  return name_of(value, "unknown",
                 {{DNNL_RUNTIME_NONE, "none"},
                  {DNNL_RUNTIME_SEQ, "sequential"},
                  {DNNL_RUNTIME_OMP, "OpenMP"},
                  {DNNL_RUNTIME_TBB, "TBB"},
                  {DNNL_RUNTIME_THREADPOOL, "threadpool"},
                  {DNNL_RUNTIME_OCL, "OpenCL"}});
}
