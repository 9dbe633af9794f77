#pragma once

#include <array>
#include <bit>
#include <span>
#include <variant>
#include <vector>

#include "dnnl/desc.hpp"
#include "dnnl/runtime.hpp"

namespace tenon::onednn {

/// Scales or zero points: one value, or one for each position on the axes in `mask`. It starts as `neutral`.
template <class T, int neutral>
class Masked {
 public:
  Masked() = default;
  Masked(int64_t count, int mask, const T* values) : mask_(mask) {
    require(count > 0 && mask >= 0, "count", "it is ", count, " with mask ", mask,
            "; a count is positive and a mask is not negative");
    require(count == 1 || !is_runtime(required(values, "values")), "count", "it is ", count,
            " but must be 1 for a run-time value");
    values_.assign(&required(values, "values"), values + count);
  }

  int mask() const { return mask_; }
  std::span<const T> values() const { return values_.empty() ? std::span(&neutral_value, 1) : std::span(values_); }
  bool is_neutral() const { return mask_ == 0 && values().size() == 1 && values()[0] == neutral_value; }
  bool at_runtime() const { return is_runtime(values()[0]); }

  void give_to(int64_t* count, int* mask, const T** first) const {
    give(count, std::ssize(values()));
    give(mask, mask_);
    give(first, values().data());
  }

 private:
  static constexpr T neutral_value = neutral;

  static bool is_runtime(const T& value) {
    return std::bit_cast<std::uint32_t>(value) ==
           (std::is_integral_v<T> ? DNNL_RUNTIME_S32_VAL_REP : DNNL_RUNTIME_F32_VAL_REP.u);
  }

  int mask_ = 0;
  std::vector<T> values_;
};

using Scales = Masked<float, 1>;
using ZeroPoints = Masked<std::int32_t, 0>;

struct SumStep {
  static constexpr dnnl_primitive_kind_t kind = dnnl_sum;
  float scale;
  std::int32_t zero_point;
  dnnl_data_type_t type;
};

struct EltwiseStep {
  static constexpr dnnl_primitive_kind_t kind = dnnl_eltwise;
  float scale;
  dnnl_alg_kind_t algorithm;
  float alpha;
  float beta;
};

struct BinaryStep {
  static constexpr dnnl_primitive_kind_t kind = dnnl_binary;
  dnnl_alg_kind_t algorithm;
  Desc operand;
};

struct PreluStep {
  static constexpr dnnl_primitive_kind_t kind = dnnl_prelu;
  int mask;
};

struct DepthwiseStep {
  static constexpr dnnl_primitive_kind_t kind = dnnl_convolution;
  dnnl_data_type_t weights_type;
  dnnl_data_type_t bias_type;
  dnnl_data_type_t dst_type;
  int64_t kernel;
  int64_t stride;
  int64_t padding;
  Scales scales;
};

inline constexpr int max_post_ops = 32;

using PostOp = std::variant<SumStep, EltwiseStep, BinaryStep, PreluStep, DepthwiseStep>;

/// The place of src, weights or dst among the zero points.
int zero_point_slot(int arg);

/// Whether there are output scales, zero points or post-ops.
bool has_fusion(const dnnl_primitive_attr& attr);

/// Refuses the attributes that belong to other primitives: all but the modes and those of `has_fusion`.
void refuse_foreign_attributes(const dnnl_primitive_attr& attr, const char* primitive);

/// Refuses all attributes but the modes and post-ops.
void require_only_post_ops(const dnnl_primitive_attr& attr, const char* primitive);

/// Refuses attributes that would change the result of `primitive`, which takes none.
void require_neutral(const dnnl_primitive_attr& attr, const char* primitive);

}  // namespace tenon::onednn

struct dnnl_post_ops {
  std::vector<tenon::onednn::PostOp> steps;
};

struct dnnl_primitive_attr {
  dnnl_fpmath_mode_t fpmath_mode = tenon::onednn::default_fpmath_mode();
  dnnl_scratchpad_mode_t scratchpad_mode = dnnl_scratchpad_mode_library;
  tenon::onednn::Scales output_scales;
  std::array<tenon::onednn::Scales, 2> source_scales;
  std::array<tenon::onednn::ZeroPoints, 3> zero_points;  // Of src, weights and dst.
  dnnl_post_ops post_ops;
  float rnn_data_scale = 1;
  float rnn_data_shift = 0;
  tenon::onednn::Scales rnn_weights_scales;
  tenon::onednn::Scales rnn_projection_scales;
};
