#include "dnnl/execution.hpp"
#include "dnnl/operations/rnn_quantization.hpp"
#include "dnnl/packing.hpp"
#include "dnnl/requirements.hpp"
#include "dnnl/reusable.hpp"

namespace tenon::onednn {
namespace {

using namespace rnn_tensor;

/// The engine takes a list with an entry for each layer, which must stay small whatever a descriptor says.
constexpr int64_t max_layers = 1 << 12;

/// Layers, directions and gates, then the columns and the depth of the pass's products.
Dims product_order(const Desc& matrix, bool forward) {
  if (matrix.ndims == 4) return forward ? Dims{0, 1, 3, 2} : Dims{0, 1, 2, 3};
  return forward ? Dims{0, 1, 3, 4, 2} : Dims{0, 1, 3, 2, 4};
}

void settle_matrix(Desc& matrix, bool forward) {
  const bool is_projection = matrix.ndims == 4;
  if (lay_out_packed(matrix, product_order(matrix, forward), Device::cpu(), matrix.ndims - 2)) return;
  if (!forward) return lay_out(matrix, is_projection ? Dims{0, 1, 3, 2} : Dims{0, 1, 3, 4, 2});
  // A block of one moves nothing, but lets a quantising reorder tell a projection from a state.
  const Block mark{3, 1};
  lay_out(matrix, row_major_order(matrix.ndims),
          std::span(&mark, is_projection && matrix.data_type == dnnl_s8 ? 1 : 0));
}

bool is_packed(const Desc& matrix, bool forward) {
  return packed_layout(matrix, product_order(matrix, forward), Device::cpu(), matrix.ndims - 2).has_value();
}

/// Whether strides alone describe it, as they do with blocks of one.
bool is_strided(const Desc& desc) {
  const dnnl_blocking_desc_t& blocking = desc.format_desc.blocking;
  return std::count(blocking.inner_blks, blocking.inner_blks + blocking.inner_nblks, 1) == blocking.inner_nblks;
}

/// A pass's tensors or their gradients, as the engine takes them. Without an execution the views have no data.
class Views {
 public:
  Views(const RnnDesc& desc, Execution* run, bool gradients) : desc_(desc), run_(run), gradients_(gradients) {}

  std::optional<View> operator[](const RnnTensor& tensor) const {
    if (!tensor.is_in(desc_)) return std::nullopt;
    const Desc& given = desc_of(tensor);
    const bool usable = is_integer(given.data_type) || given.data_type == desc_.src_layer_desc.data_type;
    const dnnl_data_type_t type = usable ? given.data_type : dnnl_f32;
    if (run_ == nullptr) return View(nullptr, Layout(type_from(type, tensor.name), shape_of(given)));
    const Role role = role_of(tensor);
    if (type == given.data_type && is_plain(given)) return run_->view(role);
    if (type == given.data_type && is_strided(given)) return run_->buffer(role).view();
    const Buffer stand_in = run_->staged(role, type);
    const bool accumulates = gradients_ && tensor.kind == RnnTensor::parameter;
    if (accumulates) copy(run_->buffer(role), stand_in, run_->context());
    return stand_in.view();
  }

  /// Cuts the parameters into one entry for each layer and direction.
  template <class Entry>
  void list_parameters(detail::RnnPacked packed, std::vector<Entry>& list) const {
    const RnnSizes sizes(desc_);
    list.resize(sizes.layers * sizes.directions);
    const auto deal = [&](auto field, const View& whole, const Layout& part, int64_t offset = 0) {
      for (int64_t i = 0; i < std::ssize(list); ++i) {
        const int64_t start =
            offset + i / sizes.directions * whole.strides()[0] + i % sizes.directions * whole.strides()[1];
        const bool has_data = run_ != nullptr && part.count() > 0;
        (list[i].*field)
            .emplace(has_data ? static_cast<char*>(whole.data()) + start * size_of(part.type()) : nullptr, part);
      }
    };
    const auto deal_tensor = [&](auto field, const RnnTensor& tensor, const Dims& axes, bool as_packed) {
      if (!tensor.is_in(desc_)) return;
      // Of a packed tensor's strides, only those of layers and directions count.
      const View whole = as_packed && run_ != nullptr ? run_->buffer(role_of(tensor)).view() : *(*this)[tensor];
      const Layout part = with_axes(whole, axes);
      deal(field, whole, as_packed ? Layout(part.type(), part.shape()) : part);
    };
    deal_tensor(&Entry::input, weights_layer, {3, 4, 2}, packed.input);
    deal_tensor(&Entry::recurrent, weights_iter, {3, 4, 2}, packed.recurrent);
    deal_tensor(&Entry::peephole, weights_peephole, {2, 3}, false);
    deal_tensor(&Entry::projection, weights_projection, {3, 2}, packed.projection);
    if (const std::optional<View> whole = (*this)[bias]) {
      const Dims& strides = whole->strides();
      deal(&Entry::bias, *whole, {whole->type(), {sizes.gates, sizes.hidden}, {strides[2], strides[3]}});
      if (sizes.bias_gates > sizes.gates)
        deal(&Entry::recurrent_bias, *whole, with_axes(*whole, {3}), sizes.gates * strides[2]);
    }
  }

 private:
  const Desc& desc_of(const RnnTensor& tensor) const { return desc_.*(gradients_ ? tensor.gradient : tensor.value); }
  Role role_of(const RnnTensor& tensor) const { return gradients_ ? tensor.gradient_role() : tensor.role(desc_); }

  const RnnDesc& desc_;
  Execution* run_;
  bool gradients_;
};

class Recurrent final : public Described<RnnDesc> {
 public:
  Recurrent(const void* desc, const Request& request) : Described(desc, request), network_(network_of(desc_)) {
    check(desc_);
    require_cpu(*this, "rnn");
    const RnnSizes sizes(desc_);
    require_support(0 < sizes.layers && sizes.layers <= max_layers, "rnn", "it has ", sizes.layers, " layers; 1 to ",
                    max_layers, " are supported");
    require_support(sizes.hidden > 0 && sizes.outputs > 0 && sizes.state_inputs > 0, "rnn",
                    "a state of width 0 is not supported");
    quantization_ = quantization_of(attr(), desc_);
    declare_tensors();
    const bool forward = is_forward(desc_.prop_kind);
    packed_ = {is_packed(desc_.weights_layer_desc, forward), is_packed(desc_.weights_iter_desc, forward),
               weights_projection.is_in(desc_) && is_packed(desc_.weights_projection_desc, forward)};
    lists_.lend([&](Lists& lists) {
      forward ? run_forward(nullptr, lists) : run_backward(nullptr, lists);
      if (desc_.prop_kind != dnnl_forward_inference) declare_workspace(lists);
    });
  }

  void execute(Execution& run) const override {
    lists_.lend(
        [&](Lists& lists) { is_forward(desc_.prop_kind) ? run_forward(&run, lists) : run_backward(&run, lists); });
  }

 private:
  struct Lists {
    std::vector<RnnWeights> weights;
    std::vector<RnnDiffWeights> diff_weights;
  };

  void declare_tensors() {
    const bool forward = is_forward(desc_.prop_kind);
    int counts[RnnTensor::result + 1] = {};
    for (const RnnTensor* tensor : all) {
      if (!tensor->is_in(desc_)) continue;
      const int index = counts[tensor->kind]++;
      Desc& value = desc_.*tensor->value;
      if (is_any(value) && tensor->is_matrix()) settle_matrix(value, forward);
      if (is_any(value)) lay_out(value, row_major_order(value.ndims));
      declare(tensor->role(desc_, index), value);
      if (forward) continue;
      Desc& gradient = desc_.*tensor->gradient;
      if (is_any(gradient)) lay_out(gradient, row_major_order(gradient.ndims));
      declare(tensor->gradient_role(index), gradient);
    }
  }

  Role workspace_role() const { return role::workspace(is_forward(desc_.prop_kind)); }

  // Bytes, as in oneDNN.
  void declare_workspace(const Lists& lists) {
    const int64_t bytes =
        rnn_workspace_size(network_, shape_of(desc_.src_layer_desc), lists.weights) * size_of(Type::f32);
    workspace_ = describe(1, &bytes, dnnl_u8);
    lay_out(workspace_, {0});
    declare(workspace_role(), workspace_);
  }

  View workspace(const Execution& run) const {
    return run.buffer(workspace_role()).view(Layout(Type::f32, {workspace_.dims[0] / size_of(Type::f32)}));
  }

  // Without an execution, these two only check.

  void run_forward(Execution* run, Lists& lists) const {
    const Views values(desc_, run, false);
    values.list_parameters(packed_, lists.weights);
    const View x = *values[src_layer];
    const View y = *values[dst_layer];
    RnnOptions options{.attention = values[attention],
                       .initial_h = values[src_iter],
                       .initial_c = values[src_iter_c],
                       .final_h = values[dst_iter],
                       .final_c = values[dst_iter_c]};
    if (run == nullptr) return detail::check_rnn(network_, x, lists.weights, y, options, quantization_);
    options.context = run->context();
    if (desc_.prop_kind == dnnl_forward_training) options.workspace = workspace(*run);
    detail::rnn(network_, x, lists.weights, y, options, packed_, quantization_);
  }

  void run_backward(Execution* run, Lists& lists) const {
    const Views values(desc_, run, false);
    const Views gradients(desc_, run, true);
    values.list_parameters(packed_, lists.weights);
    gradients.list_parameters({}, lists.diff_weights);
    const View x = *values[src_layer];
    const View dx = *gradients[src_layer];
    const View dy = *gradients[dst_layer];
    const Context context = run != nullptr ? run->context() : Context{};
    const RnnBackwardDataOptions for_data{.context = context,
                                          .attention = values[attention],
                                          .diff_final_h = gradients[dst_iter],
                                          .diff_final_c = gradients[dst_iter_c],
                                          .diff_initial_h = gradients[src_iter],
                                          .diff_initial_c = gradients[src_iter_c],
                                          .diff_attention = gradients[attention]};
    const RnnBackwardWeightsOptions for_weights{.context = context, .accumulate = true};
    if (run == nullptr) {
      detail::check_rnn_backward_data(network_, dy, lists.weights, dx, for_data);
      return detail::check_rnn_backward_weights(network_, x, lists.weights, lists.diff_weights, for_weights);
    }
    detail::rnn_backward_data(network_, dy, lists.weights, workspace(*run), dx, for_data, packed_);
    rnn_backward_weights(network_, x, lists.weights, workspace(*run), lists.diff_weights, for_weights);
  }

  Rnn network_;
  detail::RnnPacked packed_;
  detail::RnnQuantization quantization_;
  Desc workspace_ = {};
  Reusable<Lists> lists_;
};

}  // namespace

SharedOperation make_rnn(const void* desc, const Request& request) {
  return std::make_shared<Recurrent>(desc, request);
}

}  // namespace tenon::onednn
