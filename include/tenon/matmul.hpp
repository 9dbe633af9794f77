#pragma once

#include <optional>

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/quantization.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct MatmulOptions {
  Context context = {};
  /// Broadcasts to `c` as in NumPy.
  std::optional<ConstView> bias = {};
  float alpha = 1;
  /// If it is zero, `c` is not read. Otherwise `c` has at most one scale and one zero point.
  float beta = 0;
  /// The scales of `a` and `b`, and the zero point of `b`, are constant along the depth. The zero point of `a` varies
  /// along its rows or along the depth, but not both.
  Quantization a_quantization = {};
  Quantization b_quantization = {};
  Quantization c_quantization = {};
  Epilogue epilogue = {};
};

/// The shape of `c`: [batch..., rows, columns].
TENON_API Dims matmul_shape(const Dims& a, const Dims& b);

/// c = epilogue(alpha * a * b + bias + beta * c), on the real values of quantised tensors
///
/// `a` is [batch..., rows, depth] and `b` is [batch..., depth, columns], and their batch axes broadcast as in NumPy.
/// Each tensor has any strides. `a` and `b` are both among f32, bf16 and f16, and are summed in f32; or both among i8
/// and u8, and are summed exactly, modulo 2^32. `bias` and `c` may also be i32.
TENON_API void matmul(ConstView a, ConstView b, View c, const MatmulOptions& options = {});

}  // namespace tenon
