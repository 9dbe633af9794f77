#pragma once

// Checks of the inner product, for every device. They fail by throwing, and need no test framework.

#include <algorithm>

#include "reference/convert.hpp"
#include "reference/inner_product.hpp"
#include "support/draw.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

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
  /// Small integers, whose sums are exact. Otherwise reals, whose sums show their order.
  bool exact = true;
  bool has_bias = true;
  bool accumulate = false;

  Array values(const Layout& layout, int64_t seed) const {
    return exact ? random_integers(layout.shape(), -4, 4, seed) : random_reals(layout.shape(), Type::f32, seed);
  }
  double tolerance(int64_t terms) const { return exact ? 0 : 1e-6 * static_cast<double>(terms + 1); }
};

inline Layer dense_layer(int64_t batch, const Dims& inputs, int64_t outputs) {
  return {dense(with_first(batch, inputs)), dense(with_first(outputs, inputs)), dense({outputs}),
          dense({batch, outputs})};
}

inline Layer draw_layer(Draw& draw) {
  const auto size = [&](int64_t most) {
    return draw.integer(1, std::min(most, draw.one_of<int64_t>({2, 8, 70, 300})));
  };
  const Dims inputs = draw.shape(1, draw.one_of({1, 1, 4}), draw.one_of({40, 300, 5000}));
  const int64_t most = 30000 / dense(inputs).count();
  const int64_t batch = size(most);
  const int64_t outputs = size(most);
  const auto any_type = [&] { return testing_the_cpu() ? Type::f32 : draw.one_of({Type::f32, Type::bf16, Type::f16}); };
  const Type usual = any_type();
  const bool mixed = !testing_the_cpu() && draw.integer(0, 3) == 3;
  const auto layout = [&](const Dims& shape) { return draw.layout(mixed ? any_type() : usual, shape); };
  return {layout(with_first(batch, inputs)),
          layout(with_first(outputs, inputs)),
          layout({outputs}),
          layout({batch, outputs}),
          draw.flag() || mixed || usual != Type::f32,
          draw.flag(),
          draw.flag()};
}

inline void check_forward(const Layer& layer, bool packed = false) {
  const Array src = layer.values(layer.src, 1);
  const Array weights = layer.values(layer.weights, 2);
  const Array bias = layer.has_bias ? layer.values(layer.bias, 3) : Array(layer.bias.shape(), 0.0);
  const auto out = run_checked({{layer.src, src}, {layer.weights, weights}, {layer.bias, bias}}, {{layer.dst}},
                               [&](const Views& in, const Views& to) {
                                 InnerProductOptions options;
                                 if (layer.has_bias) options.bias = in[2];
                                 if (packed) return inner_product(in[0], PackedWeights(in[1]), to[0], options);
                                 inner_product(in[0], in[1], to[0], options);
                               });
  const int64_t inputs = layer.src.count() / std::max<int64_t>(src.shape[0], 1);
  require_close("dst", out[0], reference::rounded(reference::inner_product(src, weights, bias), layer.dst.type()),
                layer.tolerance(inputs));
}

inline void check_backward_data(const Layer& layer) {
  const Array diff_dst = layer.values(layer.dst, 4);
  const Array weights = layer.values(layer.weights, 5);
  const auto out =
      run_checked({{layer.dst, diff_dst}, {layer.weights, weights}}, {{layer.src}},
                  [](const Views& in, const Views& to) { inner_product_backward_data(in[0], in[1], to[0]); });
  require_close("diff_src", out[0],
                reference::rounded(reference::inner_product_backward_data(diff_dst, weights), layer.src.type()),
                layer.tolerance(weights.shape[0]));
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
  require_close("diff_weights", out[0], reference::rounded(expected[0], layer.weights.type()),
                layer.tolerance(src.shape[0]));
  if (layer.has_bias)
    require_close("diff_bias", out[1], reference::rounded(expected[1], layer.bias.type()),
                  layer.tolerance(src.shape[0]));
}

inline void check_every_pass(const Layer& layer) {
  check_forward(layer);
  check_forward(layer, true);
  check_backward_data(layer);
  check_backward_weights(layer);
}

}  // namespace tenon::test::inner_product_checks
