#pragma once

// Checks of the inner product, for every device. They fail by throwing, and need no test framework.

#include <algorithm>

#include "checks/fusion.hpp"
#include "reference/inner_product.hpp"

namespace tenon::test::inner_product_checks {

inline Layout dense(const Dims& shape) { return {Type::f32, shape}; }
inline Layout column_major(int64_t rows, int64_t columns) { return {Type::f32, {rows, columns}, {1, rows}}; }

inline Dims with_first(int64_t first, const Dims& rest) {
  Dims shape = {first};
  for (const int64_t size : rest) shape.push_back(size);
  return shape;
}

struct Layer {
  Layout src;
  Layout weights;
  Layout bias;
  Layout dst;
  Data data = Data::whole;
  bool has_bias = true;
  bool accumulate = false;
  /// The forward pass' quantisation and epilogue.
  Fusion fusion = {};

  Array values(const Layout& layout, int64_t seed) const { return values_for(layout, data, seed); }
  int64_t inputs() const { return src.count() / std::max<int64_t>(src.shape()[0], 1); }

  void require(std::string_view name, const Array& actual, const Array& expected, Type type, int64_t terms) const {
    require_rounded(name, actual, expected, type, {{}, sum_error(data, terms)});
  }
};

inline Layer dense_layer(int64_t batch, const Dims& inputs, int64_t outputs, Type type = Type::f32) {
  return {{type, with_first(batch, inputs)},
          {type, with_first(outputs, inputs)},
          {type, {outputs}},
          {type, {batch, outputs}}};
}

inline Layout retyped(const Layout& layout, Type type) { return {type, layout.shape(), layout.strides()}; }

inline Layer draw_layer(Draw& draw) {
  const auto size = [&](int64_t most) {
    return draw.integer(1, std::min(most, draw.one_of<int64_t>({2, 8, 70, 300})));
  };
  const Dims inputs = draw.shape(1, draw.one_of({1, 1, 4}), draw.one_of({40, 300, 5000}));
  const int64_t most = 30000 / dense(inputs).count();
  const int64_t batch = size(most);
  const int64_t outputs = size(std::min(most, 15000 / batch));
  const Type usual = draw_float(draw);
  const bool mixed = draw.integer(0, 3) == 3;
  const auto layout = [&](const Dims& shape) { return draw.layout(mixed ? draw_float(draw) : usual, shape); };
  return {layout(with_first(batch, inputs)),
          layout(with_first(outputs, inputs)),
          layout({outputs}),
          layout({batch, outputs}),
          draw.one_of({Data::whole, Data::real}),
          draw.flag(),
          draw.flag()};
}

/// For the forward pass alone: of floats or bytes, with any quantisation, and perhaps an epilogue.
inline Layer fused(Draw& draw, Layer layer) {
  layer.data = draw.one_of({Data::whole, Data::seven_bits, Data::small});
  if (draw.integer(0, 3) > 0) {
    for (Layout* factor : {&layer.src, &layer.weights}) *factor = retyped(*factor, draw_byte(draw));
  }
  for (Layout* other : {&layer.bias, &layer.dst}) *other = retyped(*other, draw_result_type(draw));
  Fusion& fusion = layer.fusion;
  const Varies any_axis = [](int /*axis*/) { return true; };
  const Varies first = [](int axis) { return axis == 0; };
  const Varies second = [](int axis) { return axis == 1; };
  fusion.a =
      draw_quantized(draw, fusion, layer.src, layer.data, first, layer.src.rank() == 2 && draw.flag() ? second : first);
  fusion.b = draw_quantized(draw, fusion, layer.weights, layer.data, first, first);
  fusion.c = draw_quantized(draw, fusion, layer.dst, layer.data, any_axis, any_axis,
                            unit_for(layer.src.type(), layer.data, layer.dst.type(), layer.inputs()));
  if (layer.data == Data::small) draw_epilogue(draw, fusion, layer.dst);
  return layer;
}

inline void check_forward(const Layer& layer, const Array& src, const Array& weights, bool packed) {
  Fusion fusion = layer.fusion;
  if (layer.has_bias) fusion.bias = layer.bias;
  const Array zeros(layer.bias.shape(), 0.0);
  const Array bias = layer.has_bias ? layer.values(layer.bias, 3) : zeros;
  Output dst = {layer.dst};
  if (fusion.reads_c()) dst.initial = layer.values(layer.dst, 9);
  const auto out = run_checked({{layer.src, src}, {layer.weights, weights}, {layer.bias, bias}}, {dst},
                               [&](const Views& in, const Views& to) {
                                 InnerProductOptions options = {.src_quantization = fusion.a.option,
                                                                .weights_quantization = fusion.b.option,
                                                                .dst_quantization = fusion.c.option,
                                                                .epilogue = fusion.epilogue};
                                 if (layer.has_bias) options.bias = in[2];
                                 if (packed) return inner_product(in[0], PackedWeights(in[1]), to[0], options);
                                 inner_product(in[0], in[1], to[0], options);
                               });
  require_fused(fusion, out[0], layer.dst.type(),
                reference::inner_product(fusion.a.values.real(src), fusion.b.values.real(weights), zeros),
                sum_error(layer.data, layer.inputs()), bias, dst.initial);
}

inline void check_forward(const Layer& layer, bool packed = false) {
  check_forward(layer, layer.values(layer.src, 1), layer.values(layer.weights, 2), packed);
}

inline void check_backward_data(const Layer& layer) {
  const Array diff_dst = layer.values(layer.dst, 4);
  const Array weights = layer.values(layer.weights, 5);
  const auto out =
      run_checked({{layer.dst, diff_dst}, {layer.weights, weights}}, {{layer.src}},
                  [](const Views& in, const Views& to) { inner_product_backward_data(in[0], in[1], to[0]); });
  layer.require("diff_src", out[0], reference::inner_product_backward_data(diff_dst, weights), layer.src.type(),
                weights.shape[0]);
}

inline void check_backward_weights(const Layer& layer) {
  const Array src = layer.values(layer.src, 6);
  const Array diff_dst = layer.values(layer.dst, 7);
  std::vector<Output> outputs = {{layer.weights}, {layer.bias}};
  std::vector<Array> expected;
  for (Output& output : outputs) {
    if (layer.accumulate) output.initial = layer.values(output.layout, 8);
    expected.push_back(output.initial.value_or(Array(output.layout.shape(), 0.0)));
  }
  const auto out =
      run_checked({{layer.src, src}, {layer.dst, diff_dst}}, outputs, [&](const Views& in, const Views& to) {
        const std::optional<View> diff_bias = layer.has_bias ? std::optional(to[1]) : std::nullopt;
        inner_product_backward_weights(in[0], in[1], to[0], {.diff_bias = diff_bias, .accumulate = layer.accumulate});
      });
  reference::inner_product_backward_weights(src, diff_dst, expected[0], expected[1]);
  layer.require("diff_weights", out[0], expected[0], layer.weights.type(), src.shape[0]);
  if (layer.has_bias) layer.require("diff_bias", out[1], expected[1], layer.bias.type(), src.shape[0]);
}

inline void check_every_pass(const Layer& layer) {
  check_forward(layer);
  check_forward(layer, true);
  check_backward_data(layer);
  check_backward_weights(layer);
}

}  // namespace tenon::test::inner_product_checks
