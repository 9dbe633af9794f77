#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "tenon/view.hpp"

// Steps that an operator applies to its result x, in f32 and in order, before it rounds once to the output's type.

namespace tenon {

struct Activation {
  enum Kind {
    relu,         ///< x > 0 ? x : alpha * x
    elu,          ///< x > 0 ? x : alpha * (exp(x) - 1)
    gelu,         ///< x * (1 + erf(x / sqrt(2))) / 2
    gelu_tanh,    ///< x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2
    swish,        ///< x * sigmoid(alpha * x)
    hardswish,    ///< x * clip(x + 3, 0, 6) / 6
    mish,         ///< x * tanh(softplus(x))
    sigmoid,      ///< 1 / (1 + exp(-x))
    log_sigmoid,  ///< -softplus(-x)
    softplus,     ///< log(1 + exp(x))
    tanh,
    exp,
    log,
    sqrt,
    square,
    abs,
    round,   ///< To the nearest whole number, ties to even.
    linear,  ///< alpha * x + beta
    clip,    ///< min(max(x, alpha), beta)
    pow,     ///< alpha * x^beta
    erf,
    threshold_pow,  ///< x > alpha ? x^beta : 0
  };

  Kind kind;
  float alpha = kind == relu || kind == clip ? 0 : 1;
  float beta = 0;
};

/// x = x `kind` operand. A comparison gives 1 or 0.
struct Binary {
  enum Kind {
    add,
    subtract,
    multiply,
    divide,
    minimum,
    maximum,
    equal,
    not_equal,
    less,
    less_equal,
    greater,
    greater_equal
  };

  Kind kind;
  /// Broadcasts to the output as in NumPy.
  ConstView operand;
};

/// x = x > 0 ? x : alpha * x
struct Prelu {
  /// A single element, or broadcasts at the rank of the output.
  ConstView alpha;
};

/// x += scale * (what the output held before the call - zero_point)
struct Accumulate {
  float scale = 1;
  std::int32_t zero_point = 0;
  /// Reads the old output as another type of the same size.
  std::optional<Type> type = {};
};

using Step = std::variant<Activation, Binary, Prelu, Accumulate>;

/// At most `max_epilogue_steps`. Their tensors are f32, bf16, f16, i32, i8 or u8.
using Epilogue = std::vector<Step>;

inline constexpr int max_epilogue_steps = 40;

}  // namespace tenon
