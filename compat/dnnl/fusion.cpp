#include "dnnl/fusion.hpp"

#include <algorithm>
#include <bit>

#include "dnnl/algorithms.hpp"

namespace tenon::onednn {
namespace {

Role zero_points_role(const Role& owner) {
  constexpr const char* names[] = {"src's zero points", "weights' zero points", "dst's zero points"};
  return role::of_attribute(names[zero_point_slot(owner.arg)], DNNL_ARG_ATTR_ZERO_POINTS | owner.arg);
}

/// At any rank, oneDNN's matmul reads bit 1 of a zero point's mask as the last axis, and so bit 2 of the scales' mask.
int mask_as_meant(int mask, const Operation& operation, const Role& role, int rank) {
  const int alias = role.arg == role::output_scales.arg ? 1 << 2 : 1 << 1;
  return operation.kind() == dnnl_matmul && mask == alias && rank > 2 ? 1 << (rank - 1) : mask;
}

/// One value for each position on the axes in `mask`, with no gaps, broadcasting to `shape`.
Layout masked(Type type, Dims shape, int mask, const char* name, bool channels_last = false) {
  require_support(mask >= 0 && mask >> shape.size() == 0, name, "the mask ", mask, " names an axis that ", shape,
                  " lacks");
  shape = masked_shape(shape, mask);
  if (!channels_last || shape.size() < 3) return {type, shape};
  Dims strides = shape;
  strides[1] = 1;
  int64_t stride = shape[1];
  for (int axis = shape.size() - 1; axis > 1; stride *= shape[axis--]) strides[axis] = stride;
  strides[0] = stride;
  return {type, shape, strides};
}

}  // namespace

Dims masked_shape(Dims shape, int mask) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if ((mask >> axis & 1) == 0) shape[axis] = 1;
  }
  return shape;
}

Layout open_outline_of(const Desc& desc, const char* name, int64_t stand_in, std::optional<Type> type) {
  validate(desc, name);
  if (is_zero(desc) || !has_runtime_values(desc)) return outline_of(desc, name, type);
  Dims shape = shape_of(desc);
  std::replace(shape.begin(), shape.end(), int64_t{DNNL_RUNTIME_DIM_VAL}, stand_in);
  return {type.value_or(type_from(desc.data_type, name)), shape};
}

Fusion::Fusion(const Operation& operation, const Desc& dst) : operation_(operation) {
  for (int axis = 0; axis < dst.ndims; ++axis) open_axes_ |= dst.dims[axis] == DNNL_RUNTIME_DIM_VAL ? 1 << axis : 0;
}

ConstView Fusion::given(const Role& role, const Layout& layout) const {
  return run_ != nullptr ? run_->values(role, layout) : ConstView(nullptr, layout, operation_.engine()->device);
}

ConstView Fusion::operand(const Role& role, const Desc& desc) const {
  if (run_ != nullptr) return run_->view(role);
  const Layout whole = outline_of(desc, role.name);
  return given(role, {whole.type(), masked_shape(whole.shape(), ~open_axes_)});
}

template <class T, int neutral>
ConstView Fusion::values_of(const Masked<T, neutral>& values, const Role& role, const Dims& shape) const {
  require_support(operation_.engine()->device == Device::cpu(), role.name, "they are not supported on a GPU");
  const int mask = mask_as_meant(values.mask(), operation_, role, shape.size());
  const Layout layout = masked(type_of<T>, shape, mask, role.name);
  if (values.at_runtime() || (mask & open_axes_) != 0) return given(role, layout);
  require(layout.count() == std::ssize(values.values()) || layout.count() == 0, role.name, "there are ",
          values.values().size(), ", but the mask ", values.mask(), " on ", shape, " asks for ", layout.count());
  return {values.values().data(), layout};
}

std::optional<ConstView> Fusion::zero_point(const Role& role, const Dims& shape) const {
  const ZeroPoints& points = operation_.attr().zero_points[zero_point_slot(role.arg)];
  if (points.is_neutral()) return std::nullopt;
  const ConstView view = values_of(points, zero_points_role(role), shape);
  // Clients that give zero points at execution give them for symmetric tensors too.
  if (run_ != nullptr && view.count() == 1 && *view.data<std::int32_t>() == 0) return std::nullopt;
  return view;
}

// As a vector along an axis, so that it also suits a view of the tensor at another rank, such as the packed one.
void Fusion::quantize(const Role& role, const Dims& shape, Quantization& result) const {
  result = {};
  const std::optional<ConstView> points = zero_point(role, shape);
  if (!points) return;
  const auto varies = [](int64_t size) { return size != 1; };
  const Dims& sizes = points->shape();
  require_support(std::count_if(sizes.begin(), sizes.end(), varies) <= 1, zero_points_role(role).name, "they are ",
                  sizes, " but may vary along only one axis");
  result.zero_point.emplace(points->data(), Layout(Type::i32, {points->count()}));
  if (points->count() != 1) result.axis = std::find_if(sizes.begin(), sizes.end(), varies) - sizes.end();
}

void Fusion::subtract_zero_point(const Dims& src, Epilogue& steps) const {
  if (const auto points = zero_point(role::src, src)) steps.emplace_back(Binary{Binary::subtract, *points});
}

void Fusion::append_steps(const Dims& dst, Epilogue& steps) const {
  const dnnl_primitive_attr& attr = operation_.attr();
  append_steps(attr.output_scales, 0, dnnl_post_ops_len(&attr.post_ops), dst, steps);
}

void Fusion::append_steps(const Scales& scales, int first, int last, const Dims& dst, Epilogue& steps) const {
  const std::vector<PostOp>& post_ops = operation_.attr().post_ops.steps;
  if (scales.mask() != 0 || scales.at_runtime() || scales.values().size() > 1) {
    steps.emplace_back(Binary{Binary::multiply, values_of(scales, role::output_scales, dst)});
  } else if (!scales.is_neutral()) {
    steps.emplace_back(times(scales.values()[0]));
  }
  for (int index = first; index < last; ++index) append(post_ops[index], index, dst, steps);
  if (last < std::ssize(post_ops)) return;
  if (const auto points = zero_point(role::dst, dst)) steps.emplace_back(Binary{Binary::add, *points});
}

void Fusion::append(const PostOp& post_op, int index, const Dims& dst, Epilogue& steps) const {
  if (const auto* sum = std::get_if<SumStep>(&post_op)) {
    const auto type = sum->type == dnnl_data_type_undef ? std::nullopt : std::optional(type_from(sum->type, "sum"));
    steps.emplace_back(Accumulate{sum->scale, sum->zero_point, type});
  } else if (const auto* eltwise = std::get_if<EltwiseStep>(&post_op)) {
    steps.emplace_back(activation_of(eltwise->algorithm, eltwise->alpha, eltwise->beta));
    if (eltwise->scale != 1) steps.emplace_back(times(eltwise->scale));
  } else if (const auto* binary = std::get_if<BinaryStep>(&post_op)) {
    steps.emplace_back(Binary{binary_of(binary->algorithm), operand(role::operand(index), binary->operand)});
  } else if (const auto* prelu = std::get_if<PreluStep>(&post_op)) {
    const Role slopes =
        role::of_attribute("a post-op's slopes", DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_WEIGHTS);
    steps.emplace_back(Prelu{given(slopes, masked(Type::f32, dst, prelu->mask, slopes.name, true))});
  } else {
    fail(ErrorKind::unsupported, "post_ops", "step ", index,
         " is a depthwise convolution, which is supported only once, after a convolution");
  }
}

void check_zero_points(const dnnl_primitive_attr& attr, const Desc& src, const Desc& weights, const Desc& dst) {
  const auto check = [&](const Role& role, const Desc& desc, bool quantized) {
    require_support(quantized || attr.zero_points[zero_point_slot(role.arg)].is_neutral(), zero_points_role(role).name,
                    role.name, " is ", Named{dnnl_dt2str, desc.data_type}, ", so nothing is quantised");
  };
  check(role::src, src, is_integer(src.data_type));
  check(role::weights, weights, is_integer(weights.data_type));
  check(role::dst, dst, is_integer(src.data_type) || is_integer(dst.data_type));
}

}  // namespace tenon::onednn
