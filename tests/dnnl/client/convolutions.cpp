// Random convolutions and deconvolutions, weighted toward corners.

#include "problem.hpp"

namespace client {
namespace {

using A = algorithm;

bool has_avx512() { return (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core) == dnnl_cpu_isa_avx512_core; }

struct Shapes {
  Shapes(Problem& problem, bool transposed) {
    const memory::dim groups = one_of({1, 1, 1, 2, 5, 16});
    const auto channels = [&] { return groups > 2 ? one_of({1, 1, 1, 2, 4}) : one_of({1, 3, 3, 8, 16, 21, 35}); };
    const memory::dim batch = one_in(20) ? 0 : draw(1, 2), inputs = channels(), outputs = channels();
    src = {batch, groups * inputs};
    dst = {batch, groups * outputs};
    weights = groups > 1 || one_in(8) ? Dims{groups, outputs, inputs} : Dims{outputs, inputs};
    const int axes = one_of({1, 2, 2, 2, 3});
    const bool pointwise = one_in(5), dilated = one_in(4);
    // oneDNN's AVX-512 kernels may crash where the padding is wider than the filter.
    const bool wide_padding = one_in(5) && !has_avx512();
    for (int axis = 0; axis < axes; ++axis) {
      const int taps = pointwise ? 1 : one_of({1, 2, 3, 3, axes < 3 ? 5 : 2});
      const int gap = dilated ? draw(0, 2) : 0, reach = (taps - 1) * (gap + 1) + 1;
      const int stride = one_of({1, 1, 1, 2, 2, 4}), size = draw(1, axis + 1 == axes ? 11 : 7 - axes);
      const int most = wide_padding ? reach + 1 : reach / 2;
      const int left = draw(0, most), right = std::max(draw(0, most), reach - size - left);
      (transposed ? dst : src).push_back(size);
      (transposed ? src : dst).push_back((left + size + right - reach) / stride + 1);
      weights.push_back(taps);
      strides.push_back(stride);
      gaps.push_back(gap);
      before.push_back(left);
      after.push_back(right);
      problem << "axis" << stride << gap << left << right;
    }
  }

  /// The same for both images, since oneDNN's reference path alone takes a mix.
  Tag draw_image_tag() const {
    if (one_in(3)) return Tag::any;
    if (src.size() == 3) return one_of({Tag::ncw, Tag::nwc, Tag::nCw8c});
    if (src.size() == 4) return one_of({Tag::nchw, Tag::nhwc, Tag::nChw8c, Tag::nChw16c});
    return one_of({Tag::ncdhw, Tag::ndhwc, Tag::nCdhw8c});
  }

  Desc draw_weights(Type type) const {
    if (one_in(2)) return {weights, type, Tag::any};
    if (one_in(2) || src.size() != 4) return {weights, type, Dims()};
    return {weights, type,
            weights.size() == 4 ? one_of({Tag::hwio, Tag::OIhw8i8o}) : one_of({Tag::hwigo, Tag::gOIhw8o8i})};
  }

  Dims src, weights, dst, strides, gaps, before, after;
};

struct Convolution {
  using Forward = convolution_forward;
  using BackwardData = convolution_backward_data;
  using BackwardWeights = convolution_backward_weights;
  static constexpr A direct = A::convolution_direct;
  static constexpr bool transposed = false;
};

struct Deconvolution {
  using Forward = deconvolution_forward;
  using BackwardData = deconvolution_backward_data;
  using BackwardWeights = deconvolution_backward_weights;
  static constexpr A direct = A::deconvolution_direct;
  static constexpr bool transposed = true;
};

void draw_attributes(Problem& problem, const Shapes& s, bool transposed, bool quantized, Type dst) {
  if (quantized && !one_in(4)) {
    const bool varies = one_in(2);
    problem.draw_scales(varies ? 1 << 1 : 0, varies ? s.dst[1] : 1, one_in(4));
  }
  for (const int arg : {DNNL_ARG_SRC, DNNL_ARG_DST}) {
    if (!quantized || !one_in(3)) continue;
    // oneDNN's deconvolution is wrong for some sources with a zero point for each channel.
    const bool varies = one_in(3) && !(transposed && arg == DNNL_ARG_SRC);
    problem.draw_zero_points(arg, varies ? 1 << 1 : 0, !varies ? 1 : (arg == DNNL_ARG_SRC ? s.src : s.dst)[1], true);
  }
  if (one_in(4)) problem.draw_sum(dst);
  Dims channels(s.dst.size(), 1);
  channels[1] = s.dst[1];
  for (int left = draw(0, 2); left > 0; --left) one_in(2) ? problem.draw_eltwise(left) : problem.draw_binary(channels);
}

template <class Kind>
void solve_forward(Problem& problem) {
  const Shapes s(problem, Kind::transposed);
  const Type type = one_of({Type::f32, Type::f32, Type::f32, Type::bf16, Type::u8, Type::u8, Type::s8});
  const bool quantized = is_integer(type);
  const Tag tag = s.draw_image_tag();
  const Desc src(s.src, type, tag);
  const Desc weights = s.draw_weights(quantized ? Type::s8 : type);
  const Desc bias = one_in(3) ? Desc() : Desc({s.dst[1]}, quantized && one_in(2) ? Type::s32 : Type::f32, Tag::a);
  const Desc dst(s.dst, quantized ? one_of({Type::f32, Type::s32, Type::s8, Type::u8}) : type, tag);
  problem << src << weights << bias << dst;
  draw_attributes(problem, s, Kind::transposed, quantized, dst.data_type());
  const typename Kind::Forward::desc desc(one_of({prop_kind::forward_training, prop_kind::forward_inference}),
                                          Kind::direct, src, weights, bias, dst, s.strides, s.gaps, s.before, s.after);
  problem.run(typename Kind::Forward::primitive_desc(desc, problem.attr(), cpu),
              {{DNNL_ARG_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, dst}});
}

template <class Kind>
void solve_backward(Problem& problem) {
  const Shapes s(problem, Kind::transposed);
  const Tag tag = s.draw_image_tag();
  const Desc src(s.src, Type::f32, tag), dst(s.dst, Type::f32, tag), weights = s.draw_weights(Type::f32);
  const Desc bias({s.dst[1]}, Type::f32, Tag::any);
  const int shown =
      one_of({DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS});
  problem << src << weights << dst << shown;
  const typename Kind::Forward::primitive_desc hint(
      {prop_kind::forward_training, Kind::direct, src, weights, dst, s.strides, s.gaps, s.before, s.after}, cpu);
  if (shown == DNNL_ARG_DIFF_SRC) {
    const typename Kind::BackwardData::primitive_desc pd(
        {Kind::direct, src, weights, dst, s.strides, s.gaps, s.before, s.after}, cpu, hint);
    return problem.run(pd, {{DNNL_ARG_DIFF_SRC, src}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DIFF_DST, dst}}, shown);
  }
  const typename Kind::BackwardWeights::primitive_desc pd(
      {Kind::direct, src, weights, bias, dst, s.strides, s.gaps, s.before, s.after}, cpu, hint);
  problem.run(
      pd, {{DNNL_ARG_SRC, src}, {DNNL_ARG_DIFF_WEIGHTS, weights}, {DNNL_ARG_DIFF_BIAS, bias}, {DNNL_ARG_DIFF_DST, dst}},
      shown);
}

void solve_depthwise_post_op(Problem& problem) {
  const bool quantized = one_in(2);
  const Type image = quantized ? Type::u8 : Type::f32, filter = quantized ? Type::s8 : Type::f32;
  const memory::dim batch = draw(1, 2), inputs = one_of({3, 8, 16}), outputs = one_of({8, 16, 24});
  const memory::dim height = draw(3, 8), width = draw(3, 8);
  const Desc src({batch, inputs, height, width}, image, Tag::any);
  const Desc weights({outputs, inputs, 1, 1}, filter, Tag::any);
  const Desc middle({batch, outputs, height, width}, image, Tag::any);
  problem << src << middle;
  if (quantized) problem.draw_scales(0, 1, false);
  if (one_in(2)) problem.draw_eltwise(2);
  problem.draw_depthwise(filter, quantized ? one_of({Type::u8, Type::s8, Type::s32, Type::f32}) : image, outputs);
  if (one_in(2)) problem.draw_eltwise(1);
  const convolution_forward::primitive_desc pd(
      {prop_kind::forward_inference, A::convolution_direct, src, weights, middle, {1, 1}, {0, 0}, {0, 0}},
      problem.attr(), cpu);
  std::vector<std::pair<int, Desc>> tensors;
  for (const int arg : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_WEIGHTS,
                        DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_BIAS, DNNL_ARG_DST}) {
    tensors.emplace_back(arg, pd.query_md(query::exec_arg_md, arg));
    for (const memory::dim size : tensors.back().second.dims()) problem << size;
  }
  problem.run(pd, tensors);
}

/// The statuses of descriptors that have one thing wrong, and what a right one holds.
void show_descriptions() {
  const auto tensor = [](const Dims& dims) { return Desc(dims, Type::f32, Dims()); };
  for (int fault = 0; fault <= 11; ++fault) {
    const Desc src = tensor({fault == 1 ? DNNL_RUNTIME_DIM_VAL : 2, fault == 2 ? 5 : 6, 7, 7});
    const Desc weights = tensor(fault == 3 ? Dims{4, 3} : Dims{fault == 4 ? 3 : 2, 4, 3, 3, 3});
    const Desc bias = tensor({fault == 5 ? 4 : 8});
    const Desc dst = tensor({fault == 6 ? 1 : 2, 8, 7, fault == 7 ? 9 : 7});
    const dnnl_dims_t strides = {1, fault == 8 ? 0 : 1}, gaps = {0, fault == 9 ? -1 : 0}, padding = {1, 1};
    const dnnl_prop_kind_t direction = fault == 10 ? dnnl_backward_data : dnnl_forward_training;
    for (const bool transposed : {false, true}) {
      dnnl_convolution_desc_t desc = {};
      const auto init =
          transposed ? dnnl_dilated_deconvolution_forward_desc_init : dnnl_dilated_convolution_forward_desc_init;
      const dnnl_alg_kind_t method = transposed != (fault == 11) ? dnnl_deconvolution_direct : dnnl_convolution_direct;
      std::cout << "fault " << fault << ' '
                << init(&desc, direction, method, &src.data, &weights.data, &bias.data, &dst.data, strides, gaps,
                        padding, nullptr)
                << ' ' << desc.primitive_kind << ' ' << desc.alg_kind << ' ' << desc.padding[1][1] << ' '
                << desc.bias_desc.ndims << ' ' << desc.diff_dst_desc.ndims << ' ' << desc.accum_data_type << '\n';
    }
  }
}

}  // namespace

void show_convolutions() {
  show_descriptions();
  Problem::show_each("convolution", 400, solve_forward<Convolution>);
  Problem::show_each("deconvolution", 200, solve_forward<Deconvolution>);
  Problem::show_each("convolution_backward", 200, solve_backward<Convolution>);
  Problem::show_each("deconvolution_backward", 100, solve_backward<Deconvolution>);
  Problem::show_each("depthwise_post_op", 40, solve_depthwise_post_op);
}

}  // namespace client
