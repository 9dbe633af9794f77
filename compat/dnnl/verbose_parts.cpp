#include "dnnl/verbose_parts.hpp"

#include <algorithm>
#include <ios>

namespace tenon::onednn {
namespace {

void write_tag(std::ostream& out, const Desc& desc) {
  const dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  const Dims strides = strides_of(desc);
  if (std::count(strides.begin(), strides.end(), DNNL_RUNTIME_DIM_VAL) > 0) {
    out << '*';
    return;
  }
  const auto weight = [&](int64_t axis) {
    return std::pair(blocking.strides[axis], desc.padded_dims[axis] / block_size(desc, static_cast<int>(axis)));
  };
  Dims order = row_major_order(desc.ndims);
  std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return weight(a) > weight(b); });
  for (const int64_t axis : order)
    out << static_cast<char>((block_size(desc, static_cast<int>(axis)) > 1 ? 'A' : 'a') + axis);
  for (int i = 0; i < blocking.inner_nblks; ++i)
    out << blocking.inner_blks[i] << static_cast<char>('a' + blocking.inner_idxs[i]);
}

/// The mask, and then the value if there is one alone.
template <class Values>
void write_masked(std::ostream& out, const Values& values) {
  out << values.mask();
  if (values.at_runtime()) {
    out << ":*";
  } else if (values.mask() == 0) {
    out << ':' << std::fixed << values.values()[0] << std::defaultfloat;
  }
}

template <class Values, std::size_t count>
void write_named(std::ostream& out, const char* heading, const std::array<Values, count>& all,
                 const std::array<const char*, count>& names) {
  Separator separator{heading, "+"};
  for (std::size_t i = 0; i < count; ++i) {
    if (!all[i].is_neutral()) write_masked(out << separator << names[i] << ':', all[i]);
  }
  if (separator.first != heading) out << ' ';
}

// A step leaves out the last of its parameters for as long as they have their defaults.

void write_step(std::ostream& out, const SumStep& step) {
  const bool typed = step.type != dnnl_data_type_undef;
  out << "sum";
  if (step.scale != 1 || step.zero_point != 0 || typed) out << ':' << step.scale;
  if (step.zero_point != 0 || typed) out << ':' << step.zero_point;
  if (typed) out << ':' << dnnl_dt2str(step.type);
}

void write_step(std::ostream& out, const EltwiseStep& step) {
  out << dnnl_alg_kind2str(step.algorithm);
  if (step.alpha != 0 || step.beta != 0 || step.scale != 1) out << ':' << step.alpha;
  if (step.beta != 0 || step.scale != 1) out << ':' << step.beta;
  if (step.scale != 1) out << ':' << step.scale;
}

void write_step(std::ostream& out, const BinaryStep& step) {
  const int mask = mask_of(step.operand);
  out << dnnl_alg_kind2str(step.algorithm) << ':' << dnnl_dt2str(step.operand.data_type) << ':' << mask;
  if (std::popcount(static_cast<unsigned>(mask)) > 1) write_tag(out << ':', step.operand);
}

void write_step(std::ostream& out, const PreluStep& step) { out << "prelu:" << step.mask; }

void write_step(std::ostream& out, const DepthwiseStep& step) {
  out << "dw:k" << step.kernel << 's' << step.stride << 'p' << step.padding;
  const bool quantized = step.weights_type == dnnl_s8;
  if (quantized || step.dst_type != dnnl_f32) out << ':' << dnnl_dt2str(step.dst_type);
  if (!quantized) return;
  out << ':' << step.scales.mask();
  if (step.scales.mask() == 0) out << ':' << step.scales.values()[0];
}

}  // namespace

int mask_of(const Desc& desc) {
  int mask = 0;
  for (int axis = 0; axis < desc.ndims; ++axis) mask |= desc.dims[axis] != 1 ? 1 << axis : 0;
  return mask;
}

void write_layout(std::ostream& out, const Desc& desc) {
  out << dnnl_dt2str(desc.data_type) << ':' << (padded_shape_of(desc) != shape_of(desc) ? "p" : "")
      << (desc.offset0 != 0 ? "0" : "") << ':' << dnnl_fmt_kind2str(desc.format_kind) << ':';
  if (desc.format_kind == dnnl_blocked) write_tag(out, desc);
  out << ":f" << desc.extra.flags;
}

void write_attributes(std::ostream& out, const dnnl_primitive_attr& attr) {
  if (attr.scratchpad_mode == dnnl_scratchpad_mode_user) out << "attr-scratchpad:user ";
  if (attr.fpmath_mode != dnnl_fpmath_mode_strict)
    out << "attr-fpmath_mode:" << dnnl_fpmath_mode2str(attr.fpmath_mode) << ' ';
  if (!attr.output_scales.is_neutral()) {
    write_masked(out << "attr-oscale:", attr.output_scales);
    out << ' ';
  }
  write_named(out, "attr-scales:", attr.source_scales, {"src0", "src1"});
  write_named(out, "attr-zero-points:", attr.zero_points, {"src", "wei", "dst"});
  Separator separator{"attr-post-ops:", "+"};
  for (const PostOp& step : attr.post_ops.steps) {
    std::visit([&](const auto& kind) { write_step(out << separator, kind); }, step);
  }
  if (!attr.post_ops.steps.empty()) out << ' ';
  if (attr.rnn_data_scale != 1 || attr.rnn_data_shift != 0)
    out << "rnn_data_qparams:" << attr.rnn_data_scale << ':' << attr.rnn_data_shift << ';';
}

}  // namespace tenon::onednn
