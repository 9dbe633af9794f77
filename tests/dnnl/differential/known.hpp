#pragma once

// The deliberate differences that the problems can meet. Each has a row in the table of docs/onednn.md.

namespace differential {

struct Known {
  enum Kind {
    refused,       ///< oneDNN may refuse it with any status, and Tenon may compute it.
    refused_late,  ///< The same, but only once it has a primitive descriptor.
    ignored,       ///< Tenon may give `dnnl_unimplemented` where oneDNN succeeds.
    unchecked,     ///< Whatever oneDNN does, Tenon may refuse it or give another result.
    wrong,         ///< The values may differ.
  };

  Kind kind;
  const char* row;  ///< How it starts.
};

namespace known {
inline constexpr Known any_source{Known::refused, "A source of format `any`"};
inline constexpr Known type_mix{Known::refused, "A mix of types"};
inline constexpr Known empty_axis{Known::refused, "An empty tensor"};
inline constexpr Known two_kinds_of_scales{Known::refused, "Output scales and a source's scales"};
inline constexpr Known unused_shift{Known::refused, "A backward normalisation without its shift"};
inline constexpr Known fails_late{Known::refused_late, "A PReLU post-op"};
inline constexpr Known negative_padding{Known::refused, "A convolution with negative padding"};
inline constexpr Known average_of_padding{Known::refused, "An average without padding"};
inline constexpr Known integer_eltwise{Known::refused, "Eltwise on integers"};
inline constexpr Known idle_reduction{Known::refused, "A reduction over no axis"};
inline constexpr Known mismatched_shapes{Known::unchecked, "Shapes that do not fit each other"};
inline constexpr Known missing_slopes{Known::unchecked, "A PReLU post-op"};
inline constexpr Known useless_attribute{Known::ignored, "An attribute on a backward PReLU"};
inline constexpr Known no_terms{Known::wrong, "A result of no terms"};
inline constexpr Known maximum_of_nothing{Known::wrong, "The maximum of a window"};
inline constexpr Known eltwise_rank{Known::wrong, "Eltwise of rank 1"};
inline constexpr Known repeated_post_op{Known::wrong, "One eltwise algorithm twice"};
inline constexpr Known ignored_sum{Known::wrong, "A sum post-op on"};
inline constexpr Known scattered_mask{Known::wrong, "A reorder's scales"};
inline constexpr Known channel_zero_points{Known::wrong, "A deconvolution whose src has a zero point"};
}  // namespace known
}  // namespace differential
