#include "module.hpp"
#include "tenon/rnn.hpp"

namespace tenon::python {
namespace {

constexpr const char* parameter_names[] = {"input", "recurrent", "bias", "recurrent_bias", "peephole", "projection"};

/// In the order of `parameter_names`.
template <class Parameters>
auto fields_of(Parameters& of) {
  return std::array{&of.input, &of.recurrent, &of.bias, &of.recurrent_bias, &of.peephole, &of.projection};
}

Rnn network_from(const Call& call, Object value) {
  static constexpr std::string_view cells[] = {"plain", "lstm", "gru", "gru_linear_before_reset"};
  static constexpr std::string_view directions[] = {"forward", "reverse", "both_concat", "both_sum"};
  if (nb::isinstance<nb::str>(value)) return {enum_from<Rnn::Cell>(value, call.argument("network"), cells)};
  if (!nb::isinstance(value, classes().rnn)) call.argument("network").refuse_class(value, "an Rnn or a cell's name");

  Rnn network = {enum_from<Rnn::Cell>(value.attr("cell"), call.argument("cell"), cells),
                 enum_from<Rnn::Direction>(value.attr("direction"), call.argument("direction"), directions),
                 nb::bool_(value.attr("separate_stacks")).is(Py_True),
                 activation_from(value.attr("activation"), call.argument("activation"))};
  const Argument about = call.argument("gate_positions");
  const Dims positions = dims_from(value.attr("gate_positions"), about, 1);
  if (positions.size() > 4 || std::ranges::any_of(positions, [](std::int64_t at) { return at < 0 || at > 3; }))
    about.refuse(PyExc_ValueError, "is ", detail::Listed{positions}, ", which is no order of gates");
  for (int gate = 0; gate < positions.size(); ++gate) network.gate_positions[gate] = static_cast<int>(positions[gate]);
  return network;
}

nb::tuple weights_entries(Call& call, Object list, const char* name) {
  nb::tuple entries = call.entries(list, name);
  for (const Object entry : entries) {
    if (!nb::isinstance(entry, classes().rnn_weights)) call.argument(name).refuse_class(entry, "a list of RnnWeights");
  }
  return entries;
}

std::vector<RnnWeights> weights_from(Call& call, Object list) {
  std::vector<RnnWeights> weights;
  for (const Object entry : weights_entries(call, list, "weights")) {
    auto field = fields_of(weights.emplace_back());
    for (int i = 0; const char* name : parameter_names)
      *field[i++] = call.optional_input(call.keep(entry.attr(name)), name);
  }
  return weights;
}

/// What follows from a sequence and the weights. The operator refuses what makes no sense.
struct RnnShapes {
  RnnShapes(const Rnn& network, const Dims& x, std::span<const RnnWeights> weights,
            const std::optional<ConstView>& lengths)
      : y(rnn_shape(network, x, weights)) {
    const std::int64_t batch = x.size() == 3 ? x[1] : lengths ? lengths->count() : 0;
    const std::int64_t directions = network.direction >= Rnn::both_concat ? 2 : 1;
    const auto state = [&](std::int64_t width) {
      return Dims{std::ssize(weights) / directions, directions, batch, width};
    };
    const Dims& recurrent = weights[0].recurrent.value().shape();
    initial_h = state(recurrent[2]);
    final_h = state(weights[0].projection ? weights[0].projection->shape()[0] : recurrent[1]);
    c = state(recurrent[1]);
  }

  Dims y;
  Dims initial_h;
  Dims final_h;
  Dims c;
};

Dims with_width(Dims sequence, std::int64_t width) {
  if (!sequence.empty()) sequence[sequence.size() - 1] = width;
  return sequence;
}

void call_rnn(Call& call, Object network_object, Object x_object, Object weights_object, Object lengths_object,
              Object attention, Object initial_h, Object initial_c, double dropout, std::uint64_t seed,
              std::uint64_t offset, bool return_workspace, Object dtype) {
  const Rnn network = network_from(call, network_object);
  const ConstView x = call.input(x_object, "x");
  const auto weights = weights_from(call, weights_object);
  const auto lengths = call.optional_input(lengths_object, "lengths");
  const RnnShapes shapes(network, x.shape(), weights, lengths);

  call.expect_results(return_workspace ? 4 : 3);
  const View y = call.result(layout_like(x, call.type(dtype, computed_type(x.type())), shapes.y));
  RnnOptions options = {call.context(),
                        lengths,
                        call.optional_input(attention, "attention"),
                        call.optional_input(initial_h, "initial_h"),
                        call.optional_input(initial_c, "initial_c"),
                        call.optional_result({y.type(), shapes.final_h}),
                        call.optional_result({Type::f32, shapes.c}, network.cell == Rnn::lstm)};
  if (return_workspace) options.workspace = call.result({Type::f32, {rnn_workspace_size(network, x.shape(), weights)}});
  options.dropout = {dropout, seed, offset};
  call.run(rnn, network, x, weights, y, options);
}

void call_rnn_backward_data(Call& call, Object network_object, Object dy_object, Object weights_object,
                            Object workspace, Object lengths_object, Object attention_object, Object diff_final_h,
                            Object diff_final_c, double dropout, std::uint64_t seed, std::uint64_t offset) {
  const Rnn network = network_from(call, network_object);
  const ConstView dy = call.input(dy_object, "dy");
  const auto weights = weights_from(call, weights_object);
  const auto lengths = call.optional_input(lengths_object, "lengths");
  const auto attention = call.optional_input(attention_object, "attention");
  const RnnWeights first = weights.empty() ? RnnWeights() : weights[0];
  const Dims x = with_width(dy.shape(), first.input       ? first.input->shape()[2]
                                        : first.recurrent ? first.recurrent->shape()[1]
                                                          : 0);
  const RnnShapes shapes(network, x, weights, lengths);

  call.expect_results(4);
  const Type type = computed_type(dy.type());
  const View dx = call.result(layout_like(dy, type, x));
  call.run(rnn_backward_data, network, dy, weights, call.updated(workspace, "workspace"), dx,
           {call.context(),
            lengths,
            attention,
            call.optional_input(diff_final_h, "diff_final_h"),
            call.optional_input(diff_final_c, "diff_final_c"),
            call.optional_result({type, shapes.initial_h}),
            call.optional_result({Type::f32, shapes.c}, network.cell == Rnn::lstm),
            call.optional_result({type, with_width(x, 1)}, attention.has_value()),
            {dropout, seed, offset}});
}

/// Its results have the form of `weights`, as does `out`.
nb::list call_rnn_backward_weights(Object network_object, Object x_object, Object weights_object, Object workspace,
                                   Object lengths, bool accumulate, Object out, Object context) {
  Call call("rnn_backward_weights", Py_None, context);
  const Rnn network = network_from(call, network_object);
  const ConstView x = call.input(x_object, "x");
  const auto weights = weights_from(call, weights_object);
  const nb::tuple given = out.is_none() ? nb::tuple() : weights_entries(call, out, "out");
  if (!out.is_none() && given.size() != weights.size())
    call.argument("out").refuse(PyExc_ValueError, "has ", given.size(), " entries, but weights has ", weights.size());

  std::vector<RnnDiffWeights> gradients(weights.size());
  std::vector<std::array<Call::Result, std::size(parameter_names)>> results(weights.size());
  for (std::size_t place = 0; place < weights.size(); ++place) {
    for (std::size_t i = 0; i < std::size(parameter_names); ++i) {
      const std::optional<ConstView>& parameter = *fields_of(weights[place])[i];
      const Object array = out.is_none() ? out : call.keep(given[place].attr(parameter_names[i]));
      if (array.is(Py_False) || (array.is_none() && !parameter)) continue;
      if (!parameter)
        call.argument("out").refuse(PyExc_ValueError, "has a ", parameter_names[i], " that weights lacks");
      if (accumulate && array.is_none())
        call.argument("accumulate").refuse(PyExc_ValueError, "reads a result, so it must come in out");
      *fields_of(gradients[place])[i] =
          call.place_result(array, layout_like(*parameter, parameter->type()), results[place][i]);
    }
  }
  call.run(rnn_backward_weights, network, x, weights, call.input(workspace, "workspace"), gradients,
           {call.context(), call.optional_input(lengths, "lengths"), accumulate});

  nb::list list;
  for (const auto& of_layer : results) {
    nb::dict fields;
    for (int i = 0; const char* name : parameter_names) fields[name] = call.returned(of_layer[i++]);
    list.append(classes().rnn_weights(**fields));
  }
  return list;
}

}  // namespace

void define_rnns(nb::module_& module) {
  const auto dropout = "dropout"_a = 0.0;
  const auto seed = "seed"_a = 0;
  const auto offset = "offset"_a = 0;

  define(module, "rnn", call_rnn,
         "Gives (y, final_h, final_c): the last layer's h at every step, and the states. Only an LSTM has a c.\n\n"
         "`x` is [steps, batch, inputs], or with int32 `lengths` also packed as [rows, inputs]. `weights` has an\n"
         "RnnWeights for each layer and direction, and a state is [layers, directions, batch, width]. A GRU may have\n"
         "`attention`, a sequence of width 1. `return_workspace` adds a fourth result, for the backward functions.\n"
         "With it, `dropout` is a probability between the layers, which `seed` and `offset` draw for.",
         "network"_a, "x"_a, "weights"_a, keywords, optional("lengths"), optional("attention"), optional("initial_h"),
         optional("initial_c"), dropout, seed, offset, "return_workspace"_a = false, optional("dtype"));
  define(module, "rnn_backward_data", call_rnn_backward_data,
         "Gives (dx, diff_initial_h, diff_initial_c, diff_attention), with None for what the network lacks.\n\n"
         "It adds to `workspace` what `rnn_backward_weights` needs. The dropout is that of the forward call.",
         "network"_a, "dy"_a, "weights"_a, "workspace"_a, keywords, optional("lengths"), optional("attention"),
         optional("diff_final_h"), optional("diff_final_c"), dropout, seed, offset);
  module.def("rnn_backward_weights", call_rnn_backward_weights, "network"_a, "x"_a, "weights"_a, "workspace"_a,
             keywords, optional("lengths"), "accumulate"_a = false, optional("out"), optional("context"),
             "Gives a list of RnnWeights with the gradients of `weights`, after `rnn_backward_data`.\n\n"
             "`out` is such a list too. In its fields None asks for a new array, and False leaves a gradient out.");
}

}  // namespace tenon::python
