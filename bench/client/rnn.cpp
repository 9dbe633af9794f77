// A double-precision pass over a whole batch would take minutes. So the batch holds only two distinct samples, in an
// order that has no period, which makes no difference to its time.

#include <bit>
#include <cmath>
#include <memory>

#include "describe.hpp"
#include "tape.hpp"

namespace bench {
namespace {

using Type = memory::data_type;
using Vector = Tape::Vector;

constexpr int to_gradient = Tape::to_gradient;
/// An 8-bit state is h * data_scale + data_shift.
constexpr float data_scale = 127;
constexpr float data_shift = 128;

/// The sample, 0 or 1, that `sample` repeats.
int original_of(int64_t sample) { return std::popcount(static_cast<std::uint64_t>(sample)) % 2; }

bool is_matrix(int argument) { return DNNL_ARG_WEIGHTS_LAYER <= argument && argument <= DNNL_ARG_WEIGHTS_PROJECTION; }
bool is_parameter(int argument) { return is_matrix(argument) || argument == DNNL_ARG_BIAS; }

struct Network {
  std::string cell;
  std::string pass;
  Type type;
  bool has_plain_weights;
  bool has_projection;
  int64_t directions, layers, steps, batch, inputs, hidden;

  int64_t outputs() const { return has_projection ? hidden / 2 : hidden; }
  int64_t gates() const { return cell == "lstm" ? 4 : cell == "rnn" ? 1 : 3; }
  int64_t biases() const { return gates() + (cell == "lbr_gru" ? 1 : 0); }
  /// Weights are below 1 / this, so that no gate saturates. A power of 2 keeps them exact.
  float weights_divisor() const { return std::exp2(std::ceil(std::log2(static_cast<float>(hidden)) / 2)); }

  /// Empty for a tensor that the network lacks.
  memory::dims dims(int argument) const {
    switch (argument) {
      case DNNL_ARG_SRC_LAYER:
        return {steps, batch, inputs};
      case DNNL_ARG_DST_LAYER:
        return {steps, batch, directions * outputs()};
      case DNNL_ARG_SRC_ITER:
      case DNNL_ARG_DST_ITER:
        return {layers, directions, batch, outputs()};
      case DNNL_ARG_SRC_ITER_C:
      case DNNL_ARG_DST_ITER_C:
        return cell == "lstm" ? memory::dims{layers, directions, batch, hidden} : memory::dims{};
      case DNNL_ARG_WEIGHTS_LAYER:
        return {layers, directions, inputs, gates(), hidden};
      case DNNL_ARG_WEIGHTS_ITER:
        return {layers, directions, outputs(), gates(), hidden};
      case DNNL_ARG_WEIGHTS_PROJECTION:
        return has_projection ? memory::dims{layers, directions, hidden, outputs()} : memory::dims{};
      case DNNL_ARG_BIAS:
        return {layers, directions, biases(), hidden};
      default:
        return {};
    }
  }

  /// Those of `arguments` that the network has, each plus `shift`.
  std::vector<int> present(std::vector<int> arguments, int shift = 0) const {
    std::erase_if(arguments, [&](int argument) { return dims(argument).empty(); });
    for (int& argument : arguments) argument += shift;
    return arguments;
  }

  Type type_of(int argument) const {
    if (argument == DNNL_ARG_BIAS || argument == DNNL_ARG_SRC_ITER_C || argument == DNNL_ARG_DST_ITER_C)
      return Type::f32;
    return is_int8(type) && is_matrix(argument) ? Type::s8 : type;
  }

  /// A backward pass reads plain weights with their inputs last.
  memory::desc desc(int argument, Type element, bool inputs_last = false) const {
    using enum memory::format_tag;
    const memory::dims sizes = dims(argument);
    if (sizes.empty()) return {};
    if (is_matrix(argument) && !has_plain_weights) return {sizes, element, any};
    if (is_matrix(argument) && inputs_last) return {sizes, element, sizes.size() == 5 ? ldgoi : ldoi};
    return {sizes, element, plain_tag(sizes.size(), "nchw")};
  }

  dnnl::primitive_attr attr() const {
    dnnl::primitive_attr quantised;
    if (!is_int8(type)) return quantised;
    quantised.set_rnn_data_qparams(data_scale, data_shift);
    quantised.set_rnn_weights_qparams(0, {128 * weights_divisor()});
    if (has_projection) quantised.set_rnn_weights_projection_qparams(0, {128 * weights_divisor()});
    return quantised;
  }

  /// The position of the same element in the sample that it repeats, and which sample that is.
  std::pair<int64_t, int> original(int argument, int64_t position) const {
    const int64_t width = dims(argument).back();
    const int64_t sample = position / width % batch;
    return {position - (sample - original_of(sample)) * width, original_of(sample)};
  }
};

template <class Forward, class Backward, int... arguments>
Operation create_as(const Network& net, bool is_backward, auto... activation) {
  using dnnl::prop_kind;
  using enum dnnl::rnn_direction;
  const auto direction = net.directions == 2 ? bidirectional_concat : unidirectional_left2right;
  const auto hint =
      forward_pd_for<Forward>(net.pass == "infer" ? prop_kind::forward_inference : prop_kind::forward_training,
                              net.attr(), activation..., direction, net.desc(arguments, net.type_of(arguments))...);
  if (!is_backward) return instantiate<Forward>(hint);
  return bench::backward<Backward>(hint, prop_kind::backward, activation..., direction,
                                   net.desc(arguments, net.type_of(arguments), true)...,
                                   net.desc(arguments, Type::f32)...);
}

template <class Forward, class Backward>
Operation create_without_c(const Network& net, bool is_backward, auto... activation) {
  return create_as<Forward, Backward, DNNL_ARG_SRC_LAYER, DNNL_ARG_SRC_ITER, DNNL_ARG_WEIGHTS_LAYER,
                   DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_BIAS, DNNL_ARG_DST_LAYER, DNNL_ARG_DST_ITER>(net, is_backward,
                                                                                                activation...);
}

Operation create(Network net, int64_t extra, bool is_backward) {
  using namespace dnnl;
  net.batch += extra;
  if (net.cell == "gru") return create_without_c<gru_forward, gru_backward>(net, is_backward);
  if (net.cell == "lbr_gru") return create_without_c<lbr_gru_forward, lbr_gru_backward>(net, is_backward);
  if (net.cell == "rnn")
    return create_without_c<vanilla_rnn_forward, vanilla_rnn_backward>(net, is_backward, algorithm::eltwise_tanh);
  return create_as<lstm_forward, lstm_backward, DNNL_ARG_SRC_LAYER, DNNL_ARG_SRC_ITER, DNNL_ARG_SRC_ITER_C,
                   DNNL_ARG_WEIGHTS_LAYER, DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_WEIGHTS_PEEPHOLE,
                   DNNL_ARG_WEIGHTS_PROJECTION, DNNL_ARG_BIAS, DNNL_ARG_DST_LAYER, DNNL_ARG_DST_ITER,
                   DNNL_ARG_DST_ITER_C>(net, is_backward);
}

/// Turns random values into the real numbers that the network is to see.
void adjust(const Network& net, int argument, std::vector<float>& values) {
  const bool is_quantised = is_int8(net.type_of(argument));
  if (is_matrix(argument)) {
    const float divisor = net.weights_divisor() * (is_quantised ? 128 : 1);
    for (float& value : values) value /= divisor;
  }
  if (is_parameter(argument)) return;
  for (float& value : values) value = is_quantised ? (value - data_shift) / data_scale : value;
  const int64_t width = net.dims(argument % to_gradient).back();
  for (int64_t row = 0; row < std::ssize(values); row += width) {
    const int64_t source = net.original(argument % to_gradient, row).first;
    if (source != row) std::copy_n(&values[source], width, &values[row]);
  }
}

Tape::Result plus(double a, double b) { return {a + b, 1, 1}; }
Tape::Result minus(double a, double b) { return {a - b, 1, -1}; }
Tape::Result times(double a, double b) { return {a * b, b, a}; }

Tape::Result tanh_of_sum(double a, double b) {
  const double y = std::tanh(a + b);
  return {y, 1 - y * y, 1 - y * y};
}

Tape::Result sigmoid_of_sum(double a, double b) {
  const double y = 1 / (1 + std::exp(-a - b));
  return {y, y * (1 - y), y * (1 - y)};
}

/// One step of the layer and direction numbered `slot`. It updates `c`, and returns the next h.
Vector* step(const Network& net, Tape& tape, int64_t slot, Vector* x, Vector* h, Vector*& c) {
  const auto product = [&](int argument, int gate, Vector* by) {
    const int64_t stride = net.gates() * net.hidden;
    return tape.multiply(by, {argument, slot * std::ssize(by->value) * stride + gate * net.hidden, net.hidden, stride});
  };
  const auto bias = [&](int gate) {
    return tape.read({DNNL_ARG_BIAS, (slot * net.biases() + gate) * net.hidden, net.hidden});
  };
  const auto from_x = [&](int gate) {
    return tape.combine(product(DNNL_ARG_WEIGHTS_LAYER, gate, x), bias(gate), plus);
  };
  const auto from_h = [&](int gate) { return product(DNNL_ARG_WEIGHTS_ITER, gate, h); };
  const auto sigmoid = [&](int gate) { return tape.combine(from_x(gate), from_h(gate), sigmoid_of_sum); };

  if (net.cell == "rnn") return tape.combine(from_x(0), from_h(0), tanh_of_sum);
  if (net.cell == "lstm") {
    Vector* kept = tape.combine(sigmoid(1), c, times);
    Vector* added = tape.combine(sigmoid(0), tape.combine(from_x(2), from_h(2), tanh_of_sum), times);
    c = tape.combine(kept, added, plus);
    Vector* y = tape.combine(sigmoid(3), tape.combine(kept, added, tanh_of_sum), times);
    if (!net.has_projection) return y;
    return tape.multiply(y, {DNNL_ARG_WEIGHTS_PROJECTION, slot * net.hidden * net.outputs(), net.outputs()});
  }
  Vector* reset = net.cell == "gru" ? product(DNNL_ARG_WEIGHTS_ITER, 2, tape.combine(sigmoid(1), h, times))
                                    : tape.combine(sigmoid(1), tape.combine(from_h(2), bias(3), plus), times);
  Vector* candidate = tape.combine(from_x(2), reset, tanh_of_sum);
  return tape.combine(candidate, tape.combine(sigmoid(0), tape.combine(h, candidate, minus), times), plus);
}

void record(const Network& net, int64_t sample, Tape& tape) {
  const auto row = [&](int argument, int64_t outer) {
    const int64_t width = net.dims(argument).back();
    return Tape::Rows{argument, (outer * net.batch + sample) * width, width};
  };
  for (int64_t direction = 0; direction < net.directions; ++direction) {
    std::vector<Vector*> sequence(net.steps);
    for (int64_t t = 0; t < net.steps; ++t) sequence[t] = tape.read(row(DNNL_ARG_SRC_LAYER, t));
    for (int64_t slot = direction; slot < net.layers * net.directions; slot += net.directions) {
      Vector* h = tape.read(row(DNNL_ARG_SRC_ITER, slot));
      Vector* c = net.cell == "lstm" ? tape.read(row(DNNL_ARG_SRC_ITER_C, slot)) : nullptr;
      for (int64_t t = 0; t < net.steps; ++t) {
        Vector*& x = sequence[direction == 0 ? t : net.steps - 1 - t];
        x = h = step(net, tape, slot, x, h, c);
      }
      tape.write(h, DNNL_ARG_DST_ITER, row(DNNL_ARG_DST_ITER, slot).start);
      if (c) tape.write(c, DNNL_ARG_DST_ITER_C, row(DNNL_ARG_DST_ITER_C, slot).start);
    }
    for (int64_t t = 0; t < net.steps; ++t)
      tape.write(sequence[t], DNNL_ARG_DST_LAYER, row(DNNL_ARG_DST_LAYER, t).start + direction * net.outputs());
  }
  if (net.pass == "bwd") tape.propagate_back();
}

/// `tapes` has the record of each distinct sample, from the first call on.
double expected(const Network& net, std::deque<Tape>& tapes, const Values& inputs, int argument, int64_t position) {
  for (int64_t sample = std::ssize(tapes); sample < std::min<int64_t>(net.batch, 2); ++sample)
    record(net, sample, tapes.emplace_back(inputs));

  const int tensor = argument % to_gradient;
  if (is_parameter(tensor)) {
    double sum = 0;
    for (int64_t sample = 0; sample < net.batch; ++sample) sum += tapes[original_of(sample)].gradient(tensor, position);
    return sum;
  }
  const auto [place, sample] = net.original(tensor, position);
  if (tensor != argument) return tapes[sample].gradient(tensor, place);
  const double value = tapes[sample].output(tensor, place);
  return is_int8(net.type_of(tensor)) ? value * data_scale + data_shift : value;
}

}  // namespace

// lstm|gru|lbr_gru|rnn infer|fwd|bwd TYPE any|plain LAYERSxSTEPSxMBxICxHIDDEN [bidirectional] [projection]
Workload rnn(const Words& words) {
  const memory::dims sizes = parse_dims(words.at(4));
  const Network net{.cell = words[0],
                    .pass = words[1],
                    .type = parse_type(words[2]),
                    .has_plain_weights = words[3] == "plain",
                    .has_projection = words[0] == "lstm" && has_option(words, "projection"),
                    .directions = has_option(words, "bidirectional") ? 2 : 1,
                    .layers = sizes.at(0),
                    .steps = sizes.at(1),
                    .batch = sizes.at(2),
                    .inputs = sizes.at(3),
                    .hidden = sizes.at(4)};
  const bool is_backward = net.pass == "bwd";
  const std::vector<int> given = {DNNL_ARG_SRC_LAYER,     DNNL_ARG_SRC_ITER,     DNNL_ARG_SRC_ITER_C,
                                  DNNL_ARG_WEIGHTS_LAYER, DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_WEIGHTS_PROJECTION,
                                  DNNL_ARG_BIAS};
  const std::vector<int> results = {DNNL_ARG_DST_LAYER, DNNL_ARG_DST_ITER, DNNL_ARG_DST_ITER_C};
  const int64_t weights = net.layers * net.directions * net.hidden *
                          (net.gates() * (net.inputs + net.outputs()) + (net.has_projection ? net.outputs() : 0));

  Workload workload{.create = [=](int64_t extra) { return create(net, extra, is_backward); },
                    .inputs = net.present(given),
                    .outputs = is_backward ? net.present(given, to_gradient) : net.present(results),
                    .expected = [=, tapes = std::make_shared<std::deque<Tape>>()](
                                    const Values& inputs, int argument,
                                    int64_t position) { return expected(net, *tapes, inputs, argument, position); },
                    .multiply_adds = static_cast<double>(net.steps * net.batch * weights * (is_backward ? 2 : 1)),
                    .multiplied = net.type,
                    .adjust = [=](int argument, std::vector<float>& values) { adjust(net, argument, values); },
                    .quantisation = net.attr(),
                    .tolerance = net.type == Type::f32 ? 0 : 3e-2};
  if (is_backward) {
    for (const int argument : net.present(results, to_gradient)) workload.inputs.push_back(argument);
    workload.forward = [=] { return create(net, 0, false); };
    workload.forward_outputs = net.present(results);
    workload.accumulates = true;
  }
  return workload;
}

}  // namespace bench
