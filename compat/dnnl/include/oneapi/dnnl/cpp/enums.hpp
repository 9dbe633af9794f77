// The scoped twins of the C enums.
#pragma once

#include "oneapi/dnnl/dnnl.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

#define TENON_DNNL_SCOPED(name, value) name = value,

#define TENON_DNNL_CONVERT_TO_C(Scoped, Plain) \
  inline Plain convert_to_c(Scoped value) { return static_cast<Plain>(value); }

#define TENON_DNNL_FLAG_OPERATOR(Flags, op)                                          \
  inline Flags operator op(Flags a, Flags b) {                                       \
    return static_cast<Flags>(static_cast<unsigned>(a) op static_cast<unsigned>(b)); \
  }                                                                                  \
  inline Flags& operator op##=(Flags& a, Flags b) { return a = a op b; }

#define TENON_DNNL_FLAG_OPERATORS(Flags) \
  TENON_DNNL_FLAG_OPERATOR(Flags, |)     \
  TENON_DNNL_FLAG_OPERATOR(Flags, &)     \
  TENON_DNNL_FLAG_OPERATOR(Flags, ^)     \
  inline Flags operator~(Flags a) { return static_cast<Flags>(~static_cast<unsigned>(a)); }

// NOLINTEND(bugprone-macro-parentheses)

namespace dnnl {

enum class status { TENON_DNNL_STATUSES(TENON_DNNL_SCOPED) };
enum class prop_kind { undef, TENON_DNNL_PROP_KINDS(TENON_DNNL_SCOPED) };
enum class algorithm { undef, TENON_DNNL_ALGORITHMS(TENON_DNNL_SCOPED) };
enum class rnn_direction { TENON_DNNL_RNN_DIRECTIONS(TENON_DNNL_SCOPED) };
enum class query { TENON_DNNL_QUERIES(TENON_DNNL_SCOPED) };
enum class cpu_isa { TENON_DNNL_CPU_ISAS(TENON_DNNL_SCOPED) };
enum class cpu_isa_hints { no_hints, prefer_ymm };
enum class fpmath_mode { strict, bf16, f16, any };
enum class scratchpad_mode { library, user };
enum class rnn_flags : unsigned { undef };

enum class normalization_flags : unsigned {
  none = dnnl_normalization_flags_none,
  use_global_stats = dnnl_use_global_stats,
  use_scale_shift = dnnl_use_scaleshift,
  fuse_norm_relu = dnnl_fuse_norm_relu,
  use_scale = dnnl_use_scale,
  use_shift = dnnl_use_shift,
};

TENON_DNNL_CONVERT_TO_C(prop_kind, dnnl_prop_kind_t)
TENON_DNNL_CONVERT_TO_C(algorithm, dnnl_alg_kind_t)
TENON_DNNL_CONVERT_TO_C(rnn_direction, dnnl_rnn_direction_t)
TENON_DNNL_CONVERT_TO_C(query, dnnl_query_t)
TENON_DNNL_CONVERT_TO_C(fpmath_mode, dnnl_fpmath_mode_t)
TENON_DNNL_CONVERT_TO_C(scratchpad_mode, dnnl_scratchpad_mode_t)
TENON_DNNL_CONVERT_TO_C(rnn_flags, dnnl_rnn_flags_t)
TENON_DNNL_CONVERT_TO_C(normalization_flags, dnnl_normalization_flags_t)
TENON_DNNL_FLAG_OPERATORS(rnn_flags)
TENON_DNNL_FLAG_OPERATORS(normalization_flags)

}  // namespace dnnl
