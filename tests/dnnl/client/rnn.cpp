#include "problem.hpp"

namespace client {
namespace {

using Arguments = std::unordered_map<int, memory>;

/// A network's tensors, all of format `any`.
struct Network {
  Network(Problem& problem, algorithm cell, bool quantized) {
    const bool is_lstm = cell == algorithm::vanilla_lstm;
    const bool attends = cell == algorithm::vanilla_augru || cell == algorithm::lbr_augru;
    const memory::dim gates = is_lstm ? 4 : cell == algorithm::vanilla_rnn ? 1 : 3;
    const memory::dim bias_gates = cell == algorithm::lbr_gru || cell == algorithm::lbr_augru ? 4 : gates;
    // oneDNN's attention has one layer and one direction, and its quantised sum counts the shift twice.
    direction = static_cast<rnn_direction>(attends ? 0 : draw(0, quantized ? 2 : 3));
    const memory::dim ways = convert_to_c(direction) >= dnnl_bidirectional_concat ? 2 : 1;
    const memory::dim layers = attends ? 1 : draw(1, 2), steps = draw(1, 4), batch = draw(1, 3);
    const memory::dim hidden = one_of({3, 16, 48});
    const bool projects = is_lstm && one_in(2);
    const memory::dim outputs = projects ? one_of<memory::dim>({5, 2 * hidden}) : hidden;
    const memory::dim inputs = layers > 1 ? outputs : draw(1, 40);
    const Type data = quantized ? Type::u8 : Type::f32, weights = quantized ? Type::s8 : Type::f32;
    x = {{steps, batch, inputs}, data, Tag::any};
    y = {{steps, batch, direction == rnn_direction::bidirectional_concat ? 2 * outputs : outputs}, Type::f32, Tag::any};
    a = {{steps, batch, 1}, Type::f32, Tag::any};
    w = {{layers, ways, inputs, gates, hidden}, weights, Tag::any};
    r = {{layers, ways, outputs, gates, hidden}, weights, Tag::any};
    b = {{layers, ways, bias_gates, hidden}, Type::f32, Tag::any};
    if (is_lstm && !quantized && one_in(2)) peephole = {{layers, ways, 3, hidden}, Type::f32, Tag::any};
    if (projects) projection = {{layers, ways, hidden, outputs}, weights, Tag::any};
    // Without an initial state, oneDNN's gradients from left to right may be wrong.
    if (!one_in(4) || (direction == rnn_direction::unidirectional && !quantized)) {
      h = {{layers, ways, batch, outputs}, Type::f32, Tag::any};
      c = {{layers, ways, batch, hidden}, Type::f32, Tag::any};
    }
    problem << dnnl_rnn_direction2str(convert_to_c(direction)) << x << w << peephole << projection << h;
  }

  rnn_direction direction;
  Desc x, h, c, a, w, r, peephole, projection, b, y;
};

constexpr int gradient = DNNL_ARG_DIFF_SRC - DNNL_ARG_SRC;
const std::initializer_list<int> sources = {
    DNNL_ARG_SRC_LAYER,        DNNL_ARG_SRC_ITER,           DNNL_ARG_SRC_ITER_C,
    DNNL_ARG_AUGRU_ATTENTION,  DNNL_ARG_WEIGHTS_LAYER,      DNNL_ARG_WEIGHTS_ITER,
    DNNL_ARG_WEIGHTS_PEEPHOLE, DNNL_ARG_WEIGHTS_PROJECTION, DNNL_ARG_BIAS};
const std::initializer_list<int> results = {DNNL_ARG_DST_LAYER, DNNL_ARG_DST_ITER, DNNL_ARG_DST_ITER_C};

/// Gives `pd` those of `args` that it has: what an earlier pass had, or else random values. `attr` quantises them.
void provide(const primitive_desc& pd, std::initializer_list<int> args, int offset, const primitive_attr& attr,
             Arguments& arguments) {
  for (const int arg : args) {
    const Desc desc = pd.query_md(query::exec_arg_md, arg + offset);
    if (desc.is_zero()) continue;
    memory& given = arguments[arg + offset];
    memory from = given ? given : random_memory({desc.dims(), Type::f32, Dims()}, 0.0625F);
    given = memory(desc, cpu);
    stream order(cpu);
    reorder(from, given, is_integer(desc.data_type()) ? attr : primitive_attr()).execute(order, from, given);
    order.wait();
  }
}

void run(Problem& problem, const primitive_desc& pd, const Arguments& arguments, std::initializer_list<int> shown,
         int offset, std::vector<float>& values) {
  stream order(cpu);
  primitive(pd).execute(order, arguments);
  order.wait();
  for (const query what : {query::src_md, query::weights_md, query::dst_md, query::diff_src_md, query::diff_weights_md,
                           query::diff_dst_md}) {
    for (int index = 0; index < 5; ++index) {
      for (const memory::dim size : pd.query_md(what, index).dims()) problem << size;
      problem << '/';
    }
  }
  problem << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_inputs_s32, 0)
          << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_outputs_s32, 0) << pd.workspace_desc().is_zero();
  for (const int arg : shown) {
    if (arguments.count(arg + offset) == 0) continue;
    const memory& result = arguments.at(arg + offset);
    const memory plain = moved(result, {result.get_desc().dims(), Type::f32, Dims()});
    const auto* first = static_cast<const float*>(plain.get_data_handle());
    const size_t count = plain.get_desc().get_size() / sizeof(float);
    for (size_t i = 0; i < count; i += 1 + count / 100) values.push_back(first[i]);
  }
}

Arguments run_forward(Problem& problem, const primitive_desc& pd, const primitive_attr& attr,
                      std::vector<float>& values) {
  Arguments arguments;
  provide(pd, sources, 0, attr, arguments);
  provide(pd, results, 0, attr, arguments);
  if (!pd.workspace_desc().is_zero()) arguments[DNNL_ARG_WORKSPACE] = memory(pd.workspace_desc(), cpu);
  run(problem, pd, arguments, results, 0, values);
  return arguments;
}

/// `before` and `tensors` are the arguments of the descriptors that come before and after the direction.
template <class Forward, class Backward, class... Before>
struct Cell {
  template <class... Tensors>
  static void train(Problem& problem, Before... before, rnn_direction direction, const Tensors&... tensors) {
    const typename Forward::primitive_desc forward(
        typename Forward::desc(prop_kind::forward_training, before..., direction, tensors...), cpu);
    const typename Backward::primitive_desc backward(
        typename Backward::desc(prop_kind::backward, before..., direction, tensors..., tensors...), cpu, forward);
    std::vector<float> values;
    Arguments arguments = run_forward(problem, forward, {}, values);
    const size_t forward_values = values.size();
    for (const int offset : {0, gradient}) {
      provide(backward, sources, offset, {}, arguments);
      provide(backward, results, offset, {}, arguments);
    }
    run(problem, backward, arguments, sources, gradient, values);
    // oneDNN's gradients of an AUGRU are not those of its forward pass.
    if (arguments.count(DNNL_ARG_AUGRU_ATTENTION) != 0) values.resize(forward_values);
    problem.show_values(values, 1e-4);
  }
};

template <class Forward, class Backward, algorithm cell>
void train_gru(Problem& problem) {
  const Network n(problem, cell, false);
  Cell<Forward, Backward>::train(problem, n.direction, n.x, n.h, n.w, n.r, n.b, n.y, n.h);
}

template <class Forward, class Backward, algorithm cell>
void train_augru(Problem& problem) {
  const Network n(problem, cell, false);
  Cell<Forward, Backward>::train(problem, n.direction, n.x, n.h, n.a, n.w, n.r, n.b, n.y, n.h);
}

void train_plain(Problem& problem) {
  const Network n(problem, algorithm::vanilla_rnn, false);
  const algorithm activation = one_of({algorithm::eltwise_tanh, algorithm::eltwise_logistic});
  Cell<vanilla_rnn_forward, vanilla_rnn_backward, algorithm>::train(problem, activation, n.direction, n.x, n.h, n.w,
                                                                    n.r, n.b, n.y, n.h);
}

void train_lstm(Problem& problem) {
  const Network n(problem, algorithm::vanilla_lstm, false);
  Cell<lstm_forward, lstm_backward>::train(problem, n.direction, n.x, n.h, n.c, n.w, n.r, n.peephole, n.projection, n.b,
                                           n.y, n.h, n.c);
}

void infer_quantized(Problem& problem) {
  const Network n(problem, algorithm::vanilla_lstm, true);
  const float scale = 128;
  const auto draw_scales = [](memory::dim count) {
    std::vector<float> scales(count);
    for (float& one : scales) one = one_of({64.0F, 256.0F});
    return scales;
  };
  primitive_attr attr;
  attr.set_rnn_data_qparams(scale, 120);
  attr.set_rnn_weights_qparams(1 << 3 | 1 << 4, draw_scales(4 * n.w.dims()[4]));
  if (n.projection) attr.set_rnn_weights_projection_qparams(1 << 3, draw_scales(n.projection.dims()[3]));
  const lstm_forward::desc desc(prop_kind::forward_inference, n.direction, n.x, n.h, n.c, n.w, n.r, n.peephole,
                                n.projection, n.b, n.y, n.h, n.c);
  std::vector<float> values;
  run_forward(problem, lstm_forward::primitive_desc(desc, attr, cpu), attr, values);
  problem.show_values(values, 2.5 / scale);
}

}  // namespace

void show_recurrent_networks() {
  Problem::show_each("vanilla_rnn", 8, train_plain);
  Problem::show_each("lstm", 16, train_lstm);
  Problem::show_each("gru", 8, train_gru<gru_forward, gru_backward, algorithm::vanilla_gru>);
  Problem::show_each("lbr_gru", 8, train_gru<lbr_gru_forward, lbr_gru_backward, algorithm::lbr_gru>);
  Problem::show_each("augru", 4, train_augru<augru_forward, augru_backward, algorithm::vanilla_augru>);
  Problem::show_each("lbr_augru", 4, train_augru<lbr_augru_forward, lbr_augru_backward, algorithm::lbr_augru>);
  Problem::show_each("int8 lstm", 12, infer_quantized);
}

}  // namespace client
