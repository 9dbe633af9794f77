#pragma once

#include "tenon/epilogue.hpp"

namespace tenon {

/// Whether `function` raises to the power `beta`, which must then be finite.
inline bool is_power(const Activation& function) {
  return function.kind == Activation::pow || function.kind == Activation::threshold_pow;
}

/// Whether an epilogue reads and writes elements of `type`.
constexpr bool computes_in_f32(Type type) { return size_of(type) <= 4 && type != Type::boolean; }

/// The tensor that `step` holds, if any.
inline const ConstView* tensor_of(const Step& step) {
  if (const auto* binary = std::get_if<Binary>(&step)) return &binary->operand;
  if (const auto* prelu = std::get_if<Prelu>(&step)) return &prelu->alpha;
  return nullptr;
}

/// Throws unless `epilogue` suits an output of this shape and type on `device`. Its views need no data.
void check_epilogue(const char* who, const Epilogue& epilogue, const char* output_name, const Layout& output,
                    Device device);

}  // namespace tenon
