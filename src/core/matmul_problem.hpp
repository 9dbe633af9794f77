#pragma once

#include <span>

#include "tenon/epilogue.hpp"

namespace tenon {

/// All that a product does beside multiplying, as in `MatmulOptions`. An absent tensor is null.
///
/// The scales and zero points broadcast as in NumPy to the matrix that they belong to, and the bias to `c`.
struct Fusion {
  struct Quantization {
    const ConstView* scale = nullptr;
    const ConstView* zero_point = nullptr;
  };

  const ConstView* bias = nullptr;
  float alpha = 1;
  float beta = 0;
  Quantization a = {};
  Quantization b = {};
  Quantization c = {};
  std::span<const Step> epilogue = {};
};

/// A checked matmul. `c` is not empty, but the depth may be 0. On CUDA the fusion has only a bias, alpha and beta.
struct MatmulProblem {
  const ConstView& a;
  const ConstView& b;  ///< If `packed`, as `detail::Packing` has it.
  const View& c;
  const Fusion& fusion;
  bool packed = false;
};

}  // namespace tenon
