#include "dnnl/operations/rnn_quantization.hpp"

namespace tenon::onednn {
namespace {

void refuse_other_attributes(const dnnl_primitive_attr& attr, const char* primitive) {
  require_support(!has_fusion(attr) && attr.source_scales[0].is_neutral() && attr.source_scales[1].is_neutral(),
                  primitive,
                  "scales, zero points and post-ops are not supported with a recurrent network's quantisation");
}

/// One scale, or one for each of the outputs of `weights`, which are its axes from 3 on.
ConstView scales_of(const dnnl_primitive_attr& attr, const Desc& weights) {
  const bool is_projection = weights.ndims == 4;
  const Scales& scales = is_projection ? attr.rnn_projection_scales : attr.rnn_weights_scales;
  const char* name = is_projection ? "rnn_weights_projection_qparams" : "rnn_weights_qparams";
  const int outputs_mask = (1 << weights.ndims) - (1 << 3);
  require_support(scales.mask() == 0 || scales.mask() == outputs_mask, name, "the mask is ", scales.mask(),
                  "; only 0 and ", outputs_mask, " are supported");
  require_support(!scales.at_runtime(), name, "scales cannot be given at execution");
  const Layout layout(Type::f32, scales.mask() == 0 ? Dims{1} : Dims(weights.dims + 3, weights.dims + weights.ndims));
  require(std::ssize(scales.values()) == layout.count(), name, "there are ", scales.values().size(),
          " scales, but the mask ", scales.mask(), " on ", shape_of(weights), " asks for ", layout.count());
  return {scales.values().data(), layout};
}

}  // namespace

bool has_rnn_quantization(const dnnl_primitive_attr& attr) {
  return attr.rnn_data_scale != 1 || attr.rnn_data_shift != 0 || !attr.rnn_weights_scales.is_neutral() ||
         !attr.rnn_projection_scales.is_neutral();
}

detail::RnnQuantization quantization_of(const dnnl_primitive_attr& attr, const RnnDesc& desc) {
  if (!is_integer(desc.src_layer_desc.data_type)) {
    require_neutral(attr, "rnn");
    return {};
  }
  refuse_other_attributes(attr, "rnn");
  detail::RnnQuantization result{attr.rnn_data_scale, attr.rnn_data_shift, scales_of(attr, desc.weights_layer_desc)};
  if (rnn_tensor::weights_projection.is_in(desc))
    result.projection_scale = scales_of(attr, desc.weights_projection_desc);
  return result;
}

void append_rnn_quantization(const dnnl_primitive_attr& attr, const Desc& src, const Desc& dst, Epilogue& steps) {
  refuse_other_attributes(attr, "reorder");
  const bool is_weights = dst.data_type == dnnl_s8 && (dst.ndims == 5 || (dst.ndims == 4 && !is_plain(dst)));
  if (is_weights && src.data_type == dnnl_s8) return;
  const bool is_data = dst.data_type >= dnnl_s8 && (dst.ndims == 3 || dst.ndims == 4);
  require_support(!is_integer(src.data_type) && (is_weights || is_data), "reorder",
                  "a recurrent network's quantisation does not apply to ", shape_of(dst), " from ",
                  Named{dnnl_dt2str, src.data_type}, " to ", Named{dnnl_dt2str, dst.data_type});
  if (is_weights) {
    // At the rank of dst, as the pieces of a blocked tensor need it.
    const ConstView scales = scales_of(attr, dst);
    Dims shape;
    for (int axis = 0; axis < dst.ndims; ++axis) shape.push_back(axis >= 3 && scales.count() != 1 ? dst.dims[axis] : 1);
    steps.emplace_back(Binary{Binary::multiply, ConstView(scales.data<float>(), shape)});
  } else {
    steps.emplace_back(Activation{Activation::linear, attr.rnn_data_scale, attr.rnn_data_shift});
  }
}

}  // namespace tenon::onednn
