#include "dnnl/operations/rnn_tensors.hpp"

#include "dnnl/algorithms.hpp"

namespace tenon::onednn {
namespace {

using namespace rnn_tensor;

constexpr int gradient_arg_offset = DNNL_ARG_DIFF_SRC - DNNL_ARG_SRC;

bool is_linear_before_reset(dnnl_alg_kind_t cell) { return cell == dnnl_lbr_gru || cell == dnnl_lbr_augru; }

Rnn::Cell cell_of(dnnl_alg_kind_t cell) {
  if (cell == dnnl_vanilla_rnn) return Rnn::plain;
  if (cell == dnnl_vanilla_lstm) return Rnn::lstm;
  if (is_linear_before_reset(cell)) return Rnn::gru_linear_before_reset;
  require(cell == dnnl_vanilla_gru || cell == dnnl_vanilla_augru, "cell_kind", Named{dnnl_alg_kind2str, cell},
          " is no recurrent cell");
  return Rnn::gru;
}

/// Calls `visit` with each tensor and gradient that is there, its descriptor and its name.
template <class Visit>
void for_each_given(const RnnDesc& desc, Visit visit) {
  for (const RnnTensor* tensor : all) {
    if (!tensor->is_in(desc)) continue;
    visit(*tensor, desc.*tensor->value, tensor->name);
    if (desc.prop_kind == dnnl_backward) visit(*tensor, desc.*tensor->gradient, tensor->gradient_name);
  }
}

void check_presence(const RnnDesc& desc) {
  for (const RnnTensor* tensor : all) {
    if (!tensor->fits(desc)) continue;
    require(tensor->optional || tensor->is_in(desc), tensor->name, "it is null or the zero descriptor");
    require(desc.prop_kind != dnnl_backward || tensor->is_in(desc) != is_zero(desc.*tensor->gradient), tensor->name,
            "it and ", tensor->gradient_name, " must both be given, or neither");
  }
  for (const auto& [h, c] : {std::pair(&src_iter, &src_iter_c), std::pair(&dst_iter, &dst_iter_c)}) {
    require(!c->fits(desc) || h->is_in(desc) == c->is_in(desc), h->name, "it and ", c->name,
            " must both be given, or neither");
  }
}

void check_shapes(const RnnDesc& desc, const Rnn& network) {
  for_each_given(desc, [](const RnnTensor& tensor, const Desc& given, const char* name) {
    const Layout outline = outline_of(given, name);
    require(outline.rank() == std::ssize(tensor.axes), name, "it is ", outline.shape(), " but must have rank ",
            tensor.axes.size());
  });
  const RnnSizes sizes(desc);
  for_each_given(desc, [&](const RnnTensor& tensor, const Desc& given, const char* name) {
    Dims wanted;
    for (const char axis : tensor.axes) wanted.push_back(sizes.along(axis));
    require(shape_of(given) == wanted, name, "it is ", shape_of(given), " but the cell, the direction and the other ",
            "tensors make it ", wanted);
  });
  require(sizes.layers <= 1 || sizes.inputs == sizes.outputs, "rnn", "its ", sizes.layers, " layers have ",
          sizes.inputs, " inputs and ", sizes.outputs, " outputs each; those must match");
  const bool mixes_in_state = network.cell != Rnn::plain && network.cell != Rnn::lstm;
  require(sizes.state_inputs == sizes.outputs || (sizes.steps <= 1 && !mixes_in_state), weights_iter.name, "it has ",
          sizes.state_inputs, " inputs but the state is ", sizes.outputs, " wide");
}

void check_types(const RnnDesc& desc) {
  const dnnl_data_type_t data = desc.src_layer_desc.data_type;
  const bool quantized = is_integer(data);
  require_support(data != dnnl_s32, src_layer.name, "s32 is not supported");
  require_support(!quantized || desc.prop_kind == dnnl_forward_inference, src_layer.name, "it is ",
                  Named{dnnl_dt2str, data}, ", which is supported only for inference");
  for_each_given(desc, [&](const RnnTensor& tensor, const Desc& given, const char* name) {
    const bool may_be_quantized = tensor.kind != RnnTensor::parameter && tensor.cells == RnnTensor::all;
    const bool suits = tensor.is_matrix() && &given == &(desc.*tensor.value)
                           ? given.data_type == (quantized ? dnnl_s8 : data)
                           : !is_integer(given.data_type) || (may_be_quantized && given.data_type == data);
    require_support(suits, name, "it is ", Named{dnnl_dt2str, given.data_type},
                    ", which is not supported with a src_layer of ", Named{dnnl_dt2str, data});
  });
}

}  // namespace

bool RnnTensor::fits(const RnnDesc& desc) const {
  if (cells == augru) return desc.cell_kind == dnnl_vanilla_augru || desc.cell_kind == dnnl_lbr_augru;
  return cells == all || desc.cell_kind == dnnl_vanilla_lstm;
}

bool RnnTensor::is_matrix() const {
  return this == &weights_layer || this == &weights_iter || this == &weights_projection;
}

Role RnnTensor::role(const RnnDesc& desc, int index) const {
  constexpr dnnl_query_t queries[] = {dnnl_query_src_md, dnnl_query_weights_md, dnnl_query_dst_md};
  return {name, arg, cells == augru ? dnnl_query_undef : queries[kind], index,
          kind == result && is_forward(desc.prop_kind)};
}

Role RnnTensor::gradient_role(int index) const {
  constexpr dnnl_query_t queries[] = {dnnl_query_diff_src_md, dnnl_query_diff_weights_md, dnnl_query_diff_dst_md};
  return {gradient_name, arg + gradient_arg_offset, cells == augru ? dnnl_query_undef : queries[kind], index,
          kind != result};
}

RnnSizes::RnnSizes(const RnnDesc& desc)
    : steps(desc.src_layer_desc.dims[0]),
      batch(desc.src_layer_desc.dims[1]),
      layers(desc.weights_layer_desc.dims[0]),
      directions(desc.direction >= dnnl_bidirectional_concat ? 2 : 1),
      gates(desc.cell_kind == dnnl_vanilla_rnn    ? 1
            : desc.cell_kind == dnnl_vanilla_lstm ? 4
                                                  : 3),
      bias_gates(gates + (is_linear_before_reset(desc.cell_kind) ? 1 : 0)),
      inputs(desc.src_layer_desc.dims[2]),
      hidden(desc.weights_layer_desc.dims[4]),
      state_inputs(desc.weights_iter_desc.dims[2]),
      outputs(weights_projection.is_in(desc) ? desc.weights_projection_desc.dims[3] : hidden),
      joined_outputs(desc.direction == dnnl_bidirectional_concat ? 2 * outputs : outputs) {}

int64_t RnnSizes::along(char axis) const {
  const std::pair<char, int64_t> sizes[] = {
      {'t', steps},  {'n', batch},  {'l', layers},       {'d', directions}, {'g', gates},         {'b', bias_gates},
      {'x', inputs}, {'h', hidden}, {'s', state_inputs}, {'o', outputs},    {'y', joined_outputs}};
  for (const auto& [letter, size] : sizes) {
    if (letter == axis) return size;
  }
  return axis - '0';
}

Rnn network_of(const RnnDesc& desc) {
  constexpr Rnn::Direction directions[] = {Rnn::forward, Rnn::reverse, Rnn::both_concat, Rnn::both_sum};
  require(static_cast<unsigned>(desc.direction) < std::size(directions), "direction", desc.direction,
          " is no direction");
  Rnn network{.cell = cell_of(desc.cell_kind), .direction = directions[desc.direction], .separate_stacks = true};
  if (network.cell != Rnn::plain) return network;
  const dnnl_alg_kind_t kind = desc.activation_kind;
  require(kind == dnnl_eltwise_relu || kind == dnnl_eltwise_tanh || kind == dnnl_eltwise_logistic, "activation",
          "it is ", Named{dnnl_alg_kind2str, kind}, ", not relu, tanh or logistic");
  network.activation = activation_of(kind, desc.alpha, desc.beta);
  return network;
}

void check(const RnnDesc& desc) {
  if (desc.prop_kind != dnnl_backward) checked_forward(desc.prop_kind);
  const Rnn network = network_of(desc);
  check_presence(desc);
  check_shapes(desc, network);
  check_types(desc);
}

}  // namespace tenon::onednn
