#pragma once

// The rules that matmul and the inner product share: types, quantisation and packing.

#include <optional>

#include "core/call.hpp"
#include "core/matmul_problem.hpp"
#include "tenon/quantization.hpp"

namespace tenon {

/// What an operator calls one tensor of its product, and the parts of its quantisation.
struct FactorNames {
  const char* tensor;
  const char* scale = "";
  const char* zero_point = "";
};

/// Throws unless `a` and `b` can be multiplied on `device`.
void check_factor_types(const char* who, const char* a_name, Type a, const char* b_name, Type b, Device device);
/// Throws unless `type` suits a bias or a result.
void check_result_type(const char* who, const char* name, Type type, Device device);
void check_float_type(const char* who, const char* name, Type type);

inline bool is_quantized(const Quantization& quantization) { return quantization.scale || quantization.zero_point; }

/// A checked quantisation, whose parts have the rank of their tensor.
class QuantizationViews {
 public:
  /// Throws unless `quantization` suits a tensor of this type and shape on `device`. Its views need no data.
  QuantizationViews(const char* who, const FactorNames& names, const Quantization& quantization, Type type,
                    const Dims& shape, Device device)
      : who_(who), names_(names) {
    if (is_quantized(quantization)) adopt(quantization, type, shape, device);
  }

  /// Throws unless these parts are constant along the axes in [first, end), which `what` names.
  void require_constant_scale(int first, int end, const char* what) const {
    if (scale) require_constant(names_.scale, *scale, first, end, what);
  }
  void require_constant_zero_point(int first, int end, const char* what) const {
    if (zero_point) require_constant(names_.zero_point, *zero_point, first, end, what);
  }

  Fusion::Quantization fusion() const { return {or_null(scale), or_null(zero_point)}; }
  Argument scale_argument() const { return {names_.scale, scale, Argument::input}; }
  Argument zero_point_argument() const { return {names_.zero_point, zero_point, Argument::input}; }

  std::optional<ConstView> scale;
  std::optional<ConstView> zero_point;

 private:
  void adopt(const Quantization& quantization, Type type, const Dims& shape, Device device);
  void require_constant(const char* name, const Layout& part, int first, int end, const char* what) const;

  const char* who_;
  const FactorNames& names_;
};

/// Throws unless `packed` is as `detail::packing_for` has a `b` of this size.
void check_packed(const char* who, const char* name, const ConstView& packed, int64_t depth, int64_t columns);

}  // namespace tenon
