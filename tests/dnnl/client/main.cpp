// Names, descriptors, attributes and the f32 operations. The data is whole numbers, so results are exact.

#include <algorithm>
#include <cctype>
#include <cstring>
#include <functional>
#include <numeric>

#include "client.hpp"

namespace client {

const engine cpu(engine::kind::cpu, 0);  // During static initialisation, as PyTorch does.
std::mt19937 generator(1);

Dims draw_dims(int rank, int largest) {
  Dims dims(rank);
  for (int axis = 0; axis < rank; ++axis) dims[axis] = draw(1, axis < 3 ? largest : 2);
  return dims;
}

static int rank_of(Tag tag) {
  const char* name = dnnl_fmt_tag2str(memory::convert_to_c(tag));
  int rank = 0;
  while (std::isalpha(name[rank]) != 0) ++rank;
  return rank;
}

Tag draw_tag(int rank) {
  for (;;) {
    const auto tag = static_cast<Tag>(draw(dnnl_a, dnnl_format_tag_last - 1));
    if (rank_of(tag) == rank) return tag;
  }
}

memory moved(const memory& from, const Desc& desc) {
  memory to(desc, cpu);
  std::fill_n(static_cast<char*>(to.get_data_handle()), desc.get_size(), 0x55);
  stream order(cpu);
  reorder(from, to).execute(order, {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  order.wait();
  return to;
}

memory random_memory(const Desc& desc, float step) {
  const memory plain({desc.dims(), Type::f32, Dims()}, cpu);
  auto* values = static_cast<float*>(plain.get_data_handle());
  std::generate_n(values, plain.get_desc().get_size() / 4, [=] { return step * static_cast<float>(draw(-3, 3)); });
  return moved(plain, desc);
}

namespace {

void show(const char* what, const std::function<Desc()>& make) {
  std::cout << what;
  try {
    const Desc desc = make();
    const dnnl_blocking_desc_t& blocking = desc.data.format_desc.blocking;
    std::cout << ' ' << dnnl_fmt_kind2str(desc.data.format_kind) << ' ' << desc.get_size() << '+' << desc.data.offset0;
    for (int i = 0; i < desc.data.ndims; ++i) {
      std::cout << ' ' << desc.data.dims[i] << '/' << desc.data.padded_dims[i];
      if (desc.data.padded_dims[i] != 1) std::cout << ':' << blocking.strides[i];
    }
    for (int i = 0; i < blocking.inner_nblks; ++i)
      std::cout << ' ' << blocking.inner_blks[i] << '@' << blocking.inner_idxs[i];
  } catch (const error& refusal) {
    std::cout << ' ' << dnnl_status2str(refusal.status);
  }
  std::cout << '\n';
}

size_t hash_of_bytes(const memory& data) {
  return std::hash<std::string>()({static_cast<const char*>(data.get_data_handle()), data.get_desc().get_size()});
}

// Blind to the layout, and to the sign of zero.
double digest(const memory& data) {
  const memory plain = moved(data, {data.get_desc().dims(), Type::f32, Dims()});
  const auto* values = static_cast<const float*>(plain.get_data_handle());
  return std::accumulate(values, values + plain.get_desc().get_size() / 4, 1.0,
                         [](double sum, float value) { return sum * 0.999 + value; });
}

void show_names() {
  for (int value = 0; value < 8; ++value) {
    std::cout << dnnl_status2str(static_cast<dnnl_status_t>(value)) << dnnl_dt2str(static_cast<dnnl_data_type_t>(value))
              << dnnl_rnn_direction2str(static_cast<dnnl_rnn_direction_t>(value % 4)) << dnnl_runtime2str(1U << value)
              << dnnl_fpmath_mode2str(static_cast<dnnl_fpmath_mode_t>(value % 4))
              << dnnl_cpu_isa2str(static_cast<dnnl_cpu_isa_t>(value))
              << dnnl_cpu_isa_hints2str(static_cast<dnnl_cpu_isa_hints_t>(value % 2)) << '\n';
  }
  for (int value = 0; value < 256; ++value) {
    std::cout << dnnl_prop_kind2str(static_cast<dnnl_prop_kind_t>(value))
              << dnnl_prim_kind2str(static_cast<dnnl_primitive_kind_t>(value));
  }
  for (int value = 0; value <= dnnl_softmax_log; ++value) {
    const char* name = dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(value));
    if (std::strncmp(name, "unknown", 7) != 0) std::cout << value << name << '\n';
  }
}

void show_every_tag() {
  for (int value = dnnl_a; value < dnnl_format_tag_last; ++value) {
    const auto tag = static_cast<Tag>(value);
    const Desc desc(draw_dims(rank_of(tag), 70), Type::s8, tag);
    show(dnnl_fmt_tag2str(memory::convert_to_c(tag)), [&] { return desc; });
    const Desc small(draw_dims(rank_of(tag), 20), Type::f32, tag);
    std::cout << hash_of_bytes(random_memory(small)) << '\n';
  }
}

void show_descriptors() {
  for (const Dims& strides :
       {Dims{5, 1}, {1, 3}, {10, 1}, {0, 1}, {1, 1}, {2, 3}, {-5, 1}, {12, 2}, {DNNL_RUNTIME_DIM_VAL, 1}}) {
    for (const Dims& dims : {Dims{3, 5}, {3, 0}, {-3, 5}})
      show("strides", [&] { return Desc(dims, Type::bf16, strides); });
  }
  for (const Tag tag : {Tag::undef, Tag::any, Tag::ab, Tag::abc, Tag::acb, Tag::aBc8b}) {
    for (const Dims& dims : {Dims{3, 0, 5}, {1, 3, 1}, {3, DNNL_RUNTIME_DIM_VAL, 5}})
      show("tag", [&] { return Desc(dims, Type::f32, tag); });
  }
  for (int i = 0; i < 300; ++i) {
    const Dims dims = {one_of({1, 4, 6}), one_of({1, 8, 20}), one_of({1, 6})};
    const Desc desc(dims, Type::f32, one_of({Tag::abc, Tag::abc, Tag::acb, Tag::cba, Tag::aBc8b}));
    const Dims offsets = {draw(0, 1), one_of({0, 0, 8, 3}), 0};
    const Dims sizes = {draw(1, 3), one_of({1, 8, 12}), dims[2]};
    show("part", [&] { return desc.submemory_desc(sizes, offsets); });
    const std::vector<int> order = {draw(0, 2), draw(0, 2), draw(0, 2)};
    show("permute", [&] { return desc.permute_axes(order); });
    const Dims shape = one_of<Dims>({{dims[0] * dims[1], dims[2]},
                                     {dims[0], dims[1] * dims[2]},
                                     {dims[0], dims[1], 2, dims[2] / 2},
                                     {2, dims[0] / 2, dims[1], dims[2]},
                                     {1, dims[0], dims[1], dims[2]}});
    show("reshape", [&] { return desc.reshape(shape); });
    std::cout << (desc == Desc(dims, Type::f32, Tag::abc)) << '\n';
  }
}

void show_reorders() {
  for (int i = 0; i < 200; ++i) {
    const int rank = draw(2, 6);
    const Dims dims = draw_dims(rank, rank == 2 ? 150 : 20);
    const Desc src(dims, one_of({Type::f32, Type::s8, Type::s32}), draw_tag(rank));
    const Desc dst(dims, one_of({Type::f32, Type::u8, Type::s8}), draw_tag(rank));
    std::cout << "reorder " << hash_of_bytes(moved(random_memory(src), dst)) << '\n';
  }
}

/// Runs a primitive on random inputs, each in the layout that it chose.
void show_run(const primitive_desc& pd, std::initializer_list<int> inputs, std::initializer_list<int> outputs) {
  std::unordered_map<int, memory> arguments;
  for (const int input : inputs) arguments[input] = random_memory(pd.query_md(query::exec_arg_md, input));
  for (const int output : outputs) arguments[output] = memory(pd.query_md(query::exec_arg_md, output), cpu);
  stream order(cpu);
  primitive(pd).execute(order, arguments);
  order.wait();
  std::cout << dnnl_prim_kind2str(convert_to_c(pd.get_kind())) << ' '
            << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_inputs_s32, 0) << ' '
            << dnnl_primitive_desc_query_s32(pd.get(), dnnl_query_num_of_outputs_s32, 0) << ' '
            << pd.workspace_desc().is_zero();
  for (const int output : outputs) std::cout << ' ' << digest(arguments[output]);
  std::cout << '\n';
}

void show_inner_products() {
  for (int i = 0; i < 60; ++i) {
    const int rank = one_of({2, 2, 4});
    const Dims src_dims = draw_dims(rank, rank == 2 ? 200 : 12);
    Dims weights_dims = src_dims;
    weights_dims[0] = draw(1, 150);
    const Desc src(src_dims, Type::f32,
                   rank == 2 ? one_of({Tag::any, Tag::nc}) : one_of({Tag::any, Tag::nchw, Tag::nhwc, Tag::nChw8c}));
    const Desc weights(weights_dims, Type::f32,
                       rank == 2 ? one_of({Tag::any, Tag::oi, Tag::io}) : one_of({Tag::any, Tag::oihw, Tag::hwio}));
    const Desc bias({weights_dims[0]}, Type::f32, one_of({Tag::any, Tag::x}));
    const Desc dst({src_dims[0], weights_dims[0]}, Type::f32, one_of({Tag::any, Tag::nc}));

    const inner_product_forward::primitive_desc forward({prop_kind::forward_training, src, weights, bias, dst}, cpu);
    show_run(forward, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS}, {DNNL_ARG_DST});
    const inner_product_backward_data::desc data(src, weights, dst);
    std::cout << data.data.prop_kind << (data.data.diff_src_desc.dims[1] == src_dims[1]) << data.data.src_desc.ndims
              << data.data.accum_data_type;
    show_run(inner_product_backward_data::primitive_desc(data, cpu, forward), {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS},
             {DNNL_ARG_DIFF_SRC});
    show_run(inner_product_backward_weights::primitive_desc({src, weights, bias, dst}, cpu, forward),
             {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST}, {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS});
  }
}

void show_prelus() {
  for (int i = 0; i < 60; ++i) {
    const Dims dims = {draw(2, 4), draw(2, 40), draw(2, 9), draw(2, 9)};
    const Desc data(dims, Type::f32, one_of({Tag::nchw, Tag::nhwc, Tag::nChw8c, Tag::nChw16c}));
    const Desc slopes(one_of<Dims>({{1, 1, 1, 1}, {1, dims[1], 1, 1}, dims}), Type::f32, Tag::any);
    const prelu_forward::primitive_desc forward(
        {one_of({prop_kind::forward_training, prop_kind::forward_inference}), data, slopes}, cpu);
    show_run(forward, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS}, {DNNL_ARG_DST});
    show_run(prelu_backward::primitive_desc({data, slopes, data, slopes}, cpu, forward),
             {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST}, {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS});
  }
}

void show_attributes() {
  std::cout << static_cast<int>(primitive_attr().get_fpmath_mode()) << '\n';
  post_ops steps;
  steps.append_sum(2.0F, 3, Type::s8);
  steps.append_eltwise(1.5F, algorithm::eltwise_clip, -1, 4);
  steps.append_binary(algorithm::binary_mul, {{1, 7}, Type::f32, Tag::ab});
  steps.append_prelu(2);
  steps.append_dw_k3s2p1(Type::s8, Type::f32, Type::u8, 2, {1, 2});
  primitive_attr attr;
  attr.set_post_ops(steps);
  attr.set_scales(DNNL_ARG_SRC_1, 0, {4});
  attr.set_zero_points(DNNL_ARG_DST, 0, {-5});
  attr.set_rnn_weights_qparams(3, {6, 7});
  attr.set_scratchpad_mode(scratchpad_mode::user);
  attr.set_fpmath_mode(fpmath_mode::bf16);

  const post_ops kept = attr.get_post_ops();
  for (int i = 0; i < kept.len(); ++i) std::cout << static_cast<int>(kept.kind(i)) << ' ';
  float scale = 0, alpha = 0, beta = 0;
  int zero_point = 0, mask = 0;
  Type type{}, bias_type{}, dst_type{};
  algorithm formula{};
  memory::dim kernel = 0, stride = 0, padding = 0;
  std::vector<float> scales;
  std::vector<int> zero_points;
  Desc operand;
  const auto show_all = [&] {
    std::cout << scale << ' ' << alpha << ' ' << beta << ' ' << zero_point << ' ' << mask << ' '
              << static_cast<int>(type) << static_cast<int>(dst_type) << ' ' << static_cast<int>(formula) << ' '
              << kernel << stride << padding << ' ' << operand.get_size();
    for (const float value : scales) std::cout << ' ' << value;
    for (const int value : zero_points) std::cout << ' ' << value;
    std::cout << '\n';
  };
  kept.get_params_sum(0, scale, zero_point, type), show_all();
  kept.get_params_eltwise(1, scale, formula, alpha, beta), show_all();
  kept.get_params_binary(2, formula, operand), show_all();
  kept.get_params_prelu(3, mask), show_all();
  kept.get_params_dw(4, type, bias_type, dst_type, kernel, stride, padding, mask, scales), show_all();
  attr.get_output_scales(mask, scales), show_all();
  attr.get_scales(DNNL_ARG_SRC_1, mask, scales), show_all();
  attr.get_zero_points(DNNL_ARG_DST, mask, zero_points), show_all();
  attr.get_rnn_weights_qparams(mask, scales), show_all();
  std::cout << static_cast<int>(attr.get_scratchpad_mode()) << static_cast<int>(attr.get_fpmath_mode()) << '\n';
}

}  // namespace
}  // namespace client

int main() try {
  using namespace client;
  std::ios::sync_with_stdio(false);
  std::cout.precision(15);
  std::cout << version()->hash << '\n' << version()->major << '.' << version()->minor << '\n';
  for (const auto part : {show_names, show_every_tag, show_descriptors, show_reorders, show_inner_products, show_prelus,
                          show_attributes, show_convolutions, show_elementwise, show_norms, show_pooling, show_products,
                          show_recurrent_networks, show_reductions, show_softmaxes})
    part();
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
