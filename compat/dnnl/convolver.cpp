#include "dnnl/convolver.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace tenon::onednn {
namespace {

using Pass = detail::ConvolutionPass;

int spatial_rank(const Desc& src) { return std::clamp(src.ndims, 2, max_rank) - 2; }

ConvolutionAlgorithm direct_from_environment() {
  const char* variable = std::getenv("TENON_CONV");
  const std::string_view value = variable != nullptr ? variable : "";
  require(value.empty() || value == "direct" || value == "auto", "TENON_CONV", '"', value,
          "\" is neither direct nor auto");
  return value == "auto" ? ConvolutionAlgorithm::fastest : ConvolutionAlgorithm::direct;
}

ConvolutionAlgorithm algorithm_of(dnnl_alg_kind_t kind) {
  static const ConvolutionAlgorithm direct = direct_from_environment();
  if (kind == dnnl_convolution_direct || kind == dnnl_deconvolution_direct) return direct;
  return kind == dnnl_convolution_auto ? ConvolutionAlgorithm::fastest : ConvolutionAlgorithm::winograd;
}

Dims channels_last(int rank) {
  Dims order = row_major_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

/// An `any` follows the image on the other side, unless that would need a stand-in.
///
/// Left to itself it has its channels last, which is a little faster, and which clients take for granted in a quantised
/// layer. But one that manages scratchpads is a framework, whose own tensors are row-major: it would reorder them on
/// every call.
void settle_image(Desc& image, const Desc& other, bool quantized, dnnl_scratchpad_mode_t mode) {
  if (!is_any(image)) return;
  if (!quantized && !is_any(other) && is_plain(other)) return lay_out(image, axis_order(other));
  const bool row_major = !quantized && mode == dnnl_scratchpad_mode_user;
  lay_out(image, row_major ? row_major_order(image.ndims) : channels_last(image.ndims));
}

}  // namespace

Convolver::Convolver(ConvolutionDesc& desc)
    : desc_(desc),
      roles_(roles_of(desc.prop_kind)),
      tensors_(tensors_of(desc)),
      direction_(is_forward(desc.prop_kind)             ? Pass::forward
                 : desc.prop_kind == dnnl_backward_data ? Pass::backward_data
                                                        : Pass::backward_weights),
      transposed_(desc.primitive_kind == dnnl_deconvolution),
      outputs_axis_(tensors_.weights->ndims > tensors_.src->ndims ? 1 : 0),
      writes_axis_(
          outputs_axis_ +
          (direction_ == Pass::backward_data || (direction_ == Pass::backward_weights && transposed_) ? 1 : 0)) {
  const dnnl_alg_kind_t kind = desc.alg_kind;
  require(transposed_ ? kind == dnnl_deconvolution_direct || kind == dnnl_deconvolution_winograd
                      : dnnl_convolution_direct <= kind && kind <= dnnl_convolution_auto,
          "algorithm", Named{dnnl_alg_kind2str, kind}, " is no ", Named{dnnl_prim_kind2str, desc.primitive_kind},
          " algorithm");
  for (int axis = 0; axis < spatial_rank(*tensors_.src); ++axis) {
    geometry_.stride.push_back(desc.strides[axis]);
    geometry_.dilation.push_back(std::min(desc.dilates[axis], INT64_MAX - 1) + 1);  // oneDNN counts the gap.
    geometry_.padding_before.push_back(desc.padding[0][axis]);
    geometry_.padding_after.push_back(desc.padding[1][axis]);
  }
  if (outputs_axis_ == 1) geometry_.groups = tensors_.weights->dims[0];
  // The engine has no gradients of integers, but this one is the forward pass of the other kind, on the same weights.
  if (direction_ == Pass::backward_data && is_integer(tensors_.dst->data_type)) {
    direction_ = Pass::forward;
    transposed_ = !transposed_;
    std::swap(roles_.src, roles_.dst);
    std::swap(tensors_.src, tensors_.dst);
  }
}

// The engine has the inputs of a transposed convolution's weights before their outputs.
Layout Convolver::as_engine_has(const Layout& weights) const {
  if (desc_.primitive_kind != dnnl_deconvolution || weights.rank() < outputs_axis_ + 2) return weights;
  Dims shape = weights.shape();
  Dims strides = weights.strides();
  std::swap(shape[outputs_axis_], shape[outputs_axis_ + 1]);
  std::swap(strides[outputs_axis_], strides[outputs_axis_ + 1]);
  return {weights.type(), shape, strides};
}

template <class Use>
void Convolver::with_outlines(ConvolutionOptions& options, std::optional<Type> type, Use use) const {
  const auto outline = [&](const Desc* desc, const Role* role) { return outline_of(*desc, role->name, type); };
  const ConstView src(nullptr, outline(tensors_.src, roles_.src));
  const ConstView weights(nullptr, as_engine_has(outline(tensors_.weights, roles_.weights)));
  const ConstView dst(nullptr, outline(tensors_.dst, roles_.dst));
  if (!is_zero(*tensors_.bias)) options.bias.emplace(nullptr, outline(tensors_.bias, roles_.bias));
  try {
    use(Pass{direction_, transposed_, src, weights, dst, geometry_, options});
  } catch (const Error& error) {
    if (desc_.primitive_kind != dnnl_deconvolution ||
        std::string_view(error.what()).find("weights is ") == std::string_view::npos)
      throw;
    throw Error(error.kind(), detail::text(error.what(), " (the weights are shown with their inputs first)"));
  }
}

void Convolver::check_shapes() const {
  ConvolutionOptions options;
  with_outlines(options, Type::f32, detail::check_convolution);
}

bool Convolver::pack(Desc& weights) const {
  if (direction_ == Pass::backward_weights) return false;
  const auto [block, group] = detail::filter_packing(type_from(weights.data_type, "weights"),
                                                     weights.dims[reads_axis()], weights.dims[writes_axis_]);
  if (block == 0) return false;
  Dims order = row_major_order(weights.ndims);
  std::rotate(order.begin() + reads_axis(), order.begin() + reads_axis() + 1, order.end());
  const Block blocks[] = {{writes_axis_, block}, {reads_axis(), group}};
  lay_out(weights, order, std::span(blocks, group > 1 ? 2 : 1));
  return true;
}

// [taps..., reads, groups, writes]. PyTorch takes the groups and outputs of plain weights for one axis.
Dims Convolver::unpacked_order() const {
  Dims order;
  for (int axis = outputs_axis_ + 2; axis < tensors_.weights->ndims; ++axis) order.push_back(axis);
  order.push_back(reads_axis());
  if (outputs_axis_ == 1) order.push_back(0);
  order.push_back(writes_axis_);
  return order;
}

// Frameworks ask for the layout of weights ahead of time, without their usual attributes and for a made-up image.
bool Convolver::suits_row_major(dnnl_scratchpad_mode_t mode) const {
  if (direction_ == Pass::backward_weights) return mode == dnnl_scratchpad_mode_user;
  const Desc& weights = *tensors_.weights;
  const bool one_tap = std::all_of(weights.dims + outputs_axis_ + 2, weights.dims + weights.ndims,
                                   [](int64_t taps) { return taps == 1; });
  return weights.data_type == dnnl_f32 && (one_tap || weights.dims[reads_axis()] == 1);
}

void Convolver::settle(ConvolutionOptions& options, dnnl_scratchpad_mode_t mode) {
  options.algorithm = algorithm_ = algorithm_of(desc_.alg_kind);
  with_outlines(options, std::nullopt, [this](const Pass& pass) {
    if (desc_.alg_kind != dnnl_convolution_auto) return detail::check_convolution(pass);
    desc_.alg_kind = detail::uses_winograd(pass) ? dnnl_convolution_winograd : dnnl_convolution_direct;
  });

  const auto [src, weights, bias, dst] = tensors_;
  settle_image(*src, *dst, is_integer(src->data_type), mode);
  settle_image(*dst, *src, is_integer(src->data_type), mode);
  if (!is_zero(*bias) && is_any(*bias)) lay_out(*bias, {0});
  if (is_any(*weights) && suits_row_major(mode)) {
    lay_out(*weights, row_major_order(weights->ndims));
  } else if (is_any(*weights)) {
    packed_ = pack(*weights);
    if (!packed_) lay_out(*weights, unpacked_order());
  } else if (!is_plain(*weights)) {
    Desc model = *weights;
    packed_ = pack(model) && has_layout(*weights, model);
  }
  const Type type = type_from(weights->data_type, "weights");
  if (packed_) weights_.emplace(type, as_engine_has({type, shape_of(*weights)}).shape());
  if (is_plain(*weights)) weights_ = as_engine_has({type, shape_of(*weights), strides_of(*weights)});
}

View Convolver::image(Execution& run, const Role& role) {
  if (!run.operation().has_blocks()) return run.view(role);
  const Desc& desc = *run.buffer(role).desc;
  return is_plain(desc) ? run.view(role) : run.staged(role, desc.data_type, channels_last(desc.ndims)).view();
}

View Convolver::weights(Execution& run, const Role& role) const {
  if (weights_) return {run.data(role), *weights_};
  const View stand_in = run.staged(role, tensors_.weights->data_type, unpacked_order()).view();
  return {stand_in.data(), as_engine_has(stand_in)};
}

void Convolver::run(const View& src, const View& weights, const View& dst, ConvolutionOptions& options) const {
  options.algorithm = algorithm_;
  detail::convolve({direction_, transposed_, src, weights, dst, geometry_, options, false, packed_});
}

ConvolutionDesc describe_convolution(dnnl_primitive_kind_t kind, dnnl_prop_kind_t direction, dnnl_alg_kind_t algorithm,
                                     const Layer<const Desc*>& tensors, const ConvolutionLists& lists) {
  ConvolutionDesc desc;  // At 6 KB, too large to clear first.
  desc.primitive_kind = kind;
  desc.prop_kind = direction;
  desc.alg_kind = algorithm;
  set_tensors(desc, tensors);
  const auto take = [&](const dnnl_dim_t* list, dnnl_dims_t to, const char* name) {
    std::fill(std::copy_n(&required(list, name), spatial_rank(*tensors.src), to), to + DNNL_MAX_NDIMS, 0);
  };
  take(lists.strides, desc.strides, "strides");
  take(lists.gaps != nullptr ? lists.gaps : zero_desc.dims, desc.dilates, "dilates");
  take(lists.padding_before, desc.padding[0], "padding_l");
  take(lists.padding_after != nullptr ? lists.padding_after : lists.padding_before, desc.padding[1], "padding_r");
  Convolver(desc).check_shapes();
  return desc;
}

}  // namespace tenon::onednn
