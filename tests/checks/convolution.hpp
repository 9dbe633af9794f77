#pragma once

// Checks of convolutions and transposed ones. They fail by throwing, and need no test framework.

#include "checks/fusion.hpp"
#include "reference/convolution.hpp"
#include "tenon/detail/convolution.hpp"

namespace tenon::test::convolution_checks {

struct Layer {
  Layout src;
  Layout weights;  ///< With no axis for the groups.
  Layout bias;
  Layout dst;
  ConvolutionGeometry geometry = {};
  bool transposed = false;
  ConvolutionAlgorithm algorithm = ConvolutionAlgorithm::direct;
  MathMode math_mode = {};
  Data data = Data::whole;
  bool has_bias = true;
  bool accumulate = false;
  /// Whether the operator is given the weights with an axis for the groups.
  bool splits_groups = false;
  /// Whether it is given them packed, where they have such a form.
  bool packs = false;
  /// The forward pass' quantisation and epilogue. The reference's scales of the weights broadcast to those.
  Fusion fusion = {};

  Array values(const Layout& layout, int64_t seed) const { return values_for(layout, data, seed); }
  /// The most terms in a sum that writes an image.
  int64_t terms(const Layout& written) const { return weights.count() / std::max<int64_t>(written.shape()[1], 1); }
};

inline Layout retyped(const Layout& layout, Type type) { return {type, layout.shape(), layout.strides()}; }

/// Dense, with axis 1 innermost.
inline Layout channels_last(Type type, const Dims& shape) {
  Dims strides = shape;
  strides[1] = 1;
  int64_t stride = shape[1];
  for (int axis = shape.size() - 1; axis > 1; stride *= shape[axis--]) strides[axis] = stride;
  strides[0] = stride;
  return {type, shape, strides};
}

/// Row-major tensors, or with `last` images whose channels are innermost.
inline Layer dense_layer(const Dims& src, const Dims& weights, const ConvolutionGeometry& geometry, bool last = false,
                         Type type = Type::f32, bool transposed = false) {
  const Dims dst = (transposed ? transposed_convolution_shape : convolution_shape)(src, weights, geometry);
  const auto image = [&](const Dims& shape) { return last ? channels_last(type, shape) : Layout(type, shape); };
  return {image(src), {type, weights}, {type, {dst[1]}}, image(dst), geometry, transposed};
}

/// Gives a layer's tensors any float types and any strides, and draws its options.
inline Layer varied(Draw& draw, Layer layer) {
  const Type usual = draw.flag() ? draw_float(draw) : Type::f32;
  const bool mixed = draw.integer(0, 5) == 5;
  for (Layout* tensor : {&layer.src, &layer.weights, &layer.bias, &layer.dst}) {
    const Type type = mixed ? draw_float(draw) : usual;
    const int64_t kind = tensor->rank() == 1 || tensor->count() == 0 ? 0 : draw.integer(0, 2);
    *tensor = kind == 0   ? Layout(type, tensor->shape())
              : kind == 1 ? channels_last(type, tensor->shape())
                          : draw.layout(type, tensor->shape());
  }
  layer.data = draw.one_of({Data::whole, Data::real});
  for (bool* option : {&layer.has_bias, &layer.accumulate, &layer.splits_groups, &layer.packs}) *option = draw.flag();
  return layer;
}

/// Any geometry for these channels in a group, weighted toward corners, of at most about `products` products.
inline Layer draw_layer(Draw& draw, int64_t groups, int64_t inputs, int64_t outputs, int64_t products = 400000) {
  const int axes = draw.one_of({2, 2, 1, 3});
  const int64_t batch = draw.integer(0, 15) == 15 ? 0 : draw.integer(1, 3);
  Dims wide = {batch, groups * inputs};
  Dims weights = {groups * outputs, inputs};
  ConvolutionGeometry geometry = {.groups = groups};
  int64_t room = std::min(products / std::max<int64_t>(groups * inputs * outputs, 1),
                          40000 / std::max<int64_t>(groups * (inputs + outputs), 1)) /
                 std::max<int64_t>(batch, 1);
  for (int axis = 0; axis < axes; ++axis) {
    const int64_t share = std::max<int64_t>(std::llround(std::pow(room, 1.0 / (axes - axis))), 3);
    const int64_t taps = std::min(share, draw.one_of<int64_t>({3, 1, 3, 1, 2, 5, 7}));
    const auto dilation = draw.one_of<int64_t>({1, 1, 1, 2, 3});
    const auto stride = draw.one_of<int64_t>({1, 1, 1, 2, 2, 3, 4});
    const int64_t span = (taps - 1) * dilation + 1;
    const int64_t size = draw.integer(1, std::clamp<int64_t>(2 * share / taps, 2, draw.one_of<int64_t>({4, 20, 70})));
    const int64_t before = draw.one_of<int64_t>({span / 2, span / 2, 0, 0, 1, span + 1, -1});
    const int64_t after = std::max(draw.one_of<int64_t>({before, before, 0, 2, -1}), span - size - before);
    wide.push_back(size);
    weights.push_back(taps);
    geometry.stride.push_back(stride);
    geometry.dilation.push_back(dilation);
    geometry.padding_before.push_back(before);
    geometry.padding_after.push_back(after);
    room = std::max<int64_t>(room / (taps * std::max(size, (size + before + after - span) / stride + 1)), 1);
  }
  Layer layer = dense_layer(wide, weights, geometry);
  if (draw.integer(0, 3) == 3) {
    std::swap(layer.src, layer.dst);
    layer.bias = {Type::f32, {wide[1]}};
    layer.transposed = true;
  }
  return varied(draw, layer);
}

inline Layer draw_layer(Draw& draw) {
  const auto channels = [&] {
    return draw.one_of<int64_t>({1, 3, draw.integer(1, 20), draw.integer(1, 20), draw.integer(1, 140)});
  };
  if (draw.integer(0, 4) == 4) return draw_layer(draw, channels(), 1, draw.one_of({1, 1, 1, 2}));
  const int64_t inputs = channels();
  return draw_layer(draw, draw.one_of({1, 1, 1, 2, 3}), inputs, channels());
}

/// For the forward pass alone: of floats or bytes, with any quantisation, and perhaps an epilogue.
inline Layer fused(Draw& draw, Layer layer) {
  if (layer.dst.count() == 0) return layer;
  layer.data = draw.one_of({Data::whole, Data::seven_bits, Data::small});
  if (draw.integer(0, 3) > 0) {
    for (Layout* factor : {&layer.src, &layer.weights}) *factor = retyped(*factor, draw_byte(draw));
  }
  for (Layout* other : {&layer.bias, &layer.dst}) *other = retyped(*other, draw_result_type(draw));
  Fusion& fusion = layer.fusion;
  const Varies any_axis = [](int /*axis*/) { return true; };
  const auto only = [](int along) { return [along](int axis) { return axis == along; }; };
  fusion.a = draw_quantized(draw, fusion, layer.src, layer.data, only(0), only(1));
  fusion.b = draw_quantized(draw, fusion, retyped(layer.bias, layer.weights.type()), layer.data, any_axis, any_axis);
  fusion.c = draw_quantized(draw, fusion, layer.dst, layer.data, any_axis, any_axis,
                            unit_for(layer.src.type(), layer.data, layer.dst.type(), layer.terms(layer.dst)));
  if (layer.data == Data::small) draw_epilogue(draw, fusion, layer.dst);
  return layer;
}

/// `weights` with an axis for the groups.
inline View split_groups(const View& weights, int64_t groups) {
  Dims shape = {groups, weights.shape()[0] / groups};
  Dims strides = {shape[1] * weights.strides()[0], weights.strides()[0]};
  for (int axis = 1; axis < weights.rank(); ++axis) {
    shape.push_back(weights.shape()[axis]);
    strides.push_back(weights.strides()[axis]);
  }
  return {weights.data(), Layout(weights.type(), shape, strides)};
}

inline View given(const Layer& layer, const View& weights) {
  return layer.splits_groups ? split_groups(weights, layer.geometry.groups) : weights;
}

/// The weights as a pass that writes the narrow or the wide side has them packed, if it can.
inline std::optional<Input> packed(const Layer& layer, const Array& weights, bool writes_narrow) {
  const int64_t narrow = weights.shape[0] / layer.geometry.groups;
  const int64_t reads = writes_narrow ? weights.shape[1] : narrow;
  const int64_t writes = writes_narrow ? narrow : weights.shape[1];
  const detail::Packing packing = detail::filter_packing(layer.weights.type(), reads, writes);
  if (!layer.packs || packing.block == 0) return std::nullopt;
  const int64_t block = packing.block, group = packing.group,
                taps = std::ssize(weights.values) / weights.shape[0] / weights.shape[1];
  Array result({layer.geometry.groups, (writes + block - 1) / block, taps, (reads + group - 1) / group, block, group},
               0.0);
  auto value = weights.values.begin();
  for_each_index({layer.geometry.groups, narrow, weights.shape[1], taps}, [&](const Dims& at) {
    const int64_t o = at[writes_narrow ? 1 : 2], i = at[writes_narrow ? 2 : 1];
    result[{at[0], o / block, at[3], i / group, o % block, i % group}] = *value++;
  });
  return Input{{layer.weights.type(), result.shape}, result};
}

inline void convolve_packed(const Layer& layer, detail::ConvolutionPass::Direction direction, const ConstView& src,
                            const ConstView& weights, const ConstView& dst, const ConvolutionOptions& options) {
  const ConstView outline(weights.data(), Layout(weights.type(), layer.weights.shape()));
  detail::convolve({direction, layer.transposed, src, outline, dst, layer.geometry, options, false, true});
}

/// What the weights stand for. Their quantisation goes by the channels of `dst`.
inline Array real_weights(const Layer& layer, Array weights) {
  const reference::Quantization& quantization = layer.fusion.b.values;
  const int64_t inputs = weights.shape[0] / layer.geometry.groups;
  for_each_index(weights.shape, [&](const Dims& i) {
    const Dims output = {layer.transposed ? i[0] / inputs * weights.shape[1] + i[1] : i[0]};
    weights[i] = quantization.scale[output] * (weights[i] - quantization.zero_point[output]);
  });
  return weights;
}

inline void check_forward(const Layer& layer, const Array& src, const Array& weights) {
  Fusion fusion = layer.fusion;
  if (layer.has_bias) fusion.bias = layer.bias;
  Array bias = layer.has_bias ? layer.values(layer.bias, 3) : Array(layer.bias.shape(), 0.0);
  Output dst = {layer.dst};
  if (fusion.reads_c()) dst.initial = layer.values(layer.dst, 9);
  const std::optional<Input> panels = packed(layer, weights, !layer.transposed);
  const auto out =
      run_checked({{layer.src, src}, panels.value_or(Input{layer.weights, weights}), {layer.bias, bias}}, {dst},
                  [&](const Views& in, const Views& to) {
                    ConvolutionOptions options = {.context = {.math_mode = layer.math_mode},
                                                  .src_quantization = fusion.a.option,
                                                  .weights_quantization = fusion.b.option,
                                                  .dst_quantization = fusion.c.option,
                                                  .epilogue = fusion.epilogue,
                                                  .algorithm = layer.algorithm};
                    if (layer.has_bias) options.bias = in[2];
                    if (panels)
                      return convolve_packed(layer, detail::ConvolutionPass::forward, in[0], in[1], to[0], options);
                    (layer.transposed ? transposed_convolution : convolution)(in[0], given(layer, in[1]),
                                                                              layer.geometry, to[0], options);
                  });
  Array expected(layer.dst.shape(), 0.0);
  (layer.transposed ? reference::convolution_backward_data : reference::convolution)(
      fusion.a.values.real(src), real_weights(layer, weights), layer.geometry, expected);
  while (bias.shape.size() < layer.dst.rank() - 1) bias.shape.push_back(1);
  require_fused(fusion, out[0], layer.dst.type(), expected, sum_error(layer.data, layer.terms(layer.dst)), bias,
                dst.initial);
}

inline void check_forward(const Layer& layer) {
  check_forward(layer, layer.values(layer.src, 1), layer.values(layer.weights, 2));
}

inline void check_backward_data(const Layer& layer, const Array& diff_dst, const Array& weights) {
  const std::optional<Input> panels = packed(layer, weights, layer.transposed);
  const auto out = run_checked({{layer.dst, diff_dst}, panels.value_or(Input{layer.weights, weights})}, {{layer.src}},
                               [&](const Views& in, const Views& to) {
                                 if (panels) {
                                   return convolve_packed(layer, detail::ConvolutionPass::backward_data, to[0], in[1],
                                                          in[0], {.algorithm = layer.algorithm});
                                 }
                                 (layer.transposed ? transposed_convolution_backward_data : convolution_backward_data)(
                                     in[0], given(layer, in[1]), layer.geometry, to[0], {.algorithm = layer.algorithm});
                               });
  Array expected(layer.src.shape(), 0.0);
  (layer.transposed ? reference::convolution : reference::convolution_backward_data)(diff_dst, weights, layer.geometry,
                                                                                     expected);
  require_rounded("diff_src", out[0], expected, layer.src.type(), {{}, sum_error(layer.data, layer.terms(layer.src))});
}

inline void check_backward_data(const Layer& layer) {
  check_backward_data(layer, layer.values(layer.dst, 4), layer.values(layer.weights, 5));
}

inline void check_backward_weights(const Layer& layer, const Array& src, const Array& diff_dst) {
  std::vector<Output> outputs = {{layer.weights}, {layer.bias}};
  std::vector<Array> expected;
  for (Output& output : outputs) {
    if (layer.accumulate) output.initial = layer.values(output.layout, 8);
    expected.push_back(output.initial.value_or(Array(output.layout.shape(), 0.0)));
  }
  const auto out =
      run_checked({{layer.src, src}, {layer.dst, diff_dst}}, outputs, [&](const Views& in, const Views& to) {
        const std::optional<View> diff_bias = layer.has_bias ? std::optional(to[1]) : std::nullopt;
        (layer.transposed ? transposed_convolution_backward_weights : convolution_backward_weights)(
            in[0], in[1], layer.geometry, given(layer, to[0]),
            {.diff_bias = diff_bias, .accumulate = layer.accumulate, .algorithm = layer.algorithm});
      });
  reference::convolution_backward_weights(layer.transposed ? diff_dst : src, layer.transposed ? src : diff_dst,
                                          layer.geometry, expected[0]);
  for_each_index(diff_dst.shape, [&](const Dims& i) { expected[1].values[i[1]] += diff_dst[i]; });
  const Array slack({}, sum_error(layer.data, layer.dst.count() / std::max<int64_t>(layer.dst.shape()[1], 1)));
  require_rounded("diff_weights", out[0], expected[0], layer.weights.type(), slack);
  if (layer.has_bias) require_rounded("diff_bias", out[1], expected[1], layer.bias.type(), slack);
}

inline void check_backward_weights(const Layer& layer) {
  check_backward_weights(layer, layer.values(layer.src, 6), layer.values(layer.dst, 7));
}

/// The largest error, as a share of the largest expected value.
inline double error_of_largest(const Array& found, const Array& expected) {
  double largest = 0;
  double error = 0;
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    largest = std::max(largest, std::abs(expected.values[i]));
    error = std::max(error, std::isnan(found.values[i]) ? INFINITY : std::abs(found.values[i] - expected.values[i]));
  }
  return error / largest;
}

inline void check_every_pass(const Layer& layer) {
  check_forward(layer);
  check_backward_data(layer);
  check_backward_weights(layer);
}

}  // namespace tenon::test::convolution_checks
