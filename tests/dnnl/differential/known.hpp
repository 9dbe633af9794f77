#pragma once

// The deliberate differences that the problems can meet. Each has a row in the table of docs/onednn.md.

namespace differential {

struct Known {
  enum Kind {
    refused,    ///< oneDNN may refuse it with any status, and Tenon may compute it.
    unchecked,  ///< Tenon may give `dnnl_invalid_arguments`, whatever oneDNN does.
    wrong,      ///< The values may differ.
  };

  Kind kind;
  const char* row;  ///< How it starts.
};

namespace known {
inline constexpr Known any_source{Known::refused, "A source of format `any`"};
inline constexpr Known type_mix{Known::refused, "A mix of types"};
inline constexpr Known two_kinds_of_scales{Known::refused, "Output scales and a source's scales"};
inline constexpr Known prelu_post_op{Known::refused, "A PReLU post-op"};
inline constexpr Known negative_padding{Known::refused, "A convolution with negative padding"};
inline constexpr Known window_in_padding{Known::refused, "A pooling window in the padding"};
inline constexpr Known integer_eltwise{Known::refused, "Eltwise on integers"};
inline constexpr Known idle_reduction{Known::refused, "A reduction over no axis"};
inline constexpr Known mismatched_shapes{Known::unchecked, "Shapes that do not fit each other"};
}  // namespace known
}  // namespace differential
