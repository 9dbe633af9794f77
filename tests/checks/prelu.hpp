#pragma once

// Checks of PReLU, for every device. They fail by throwing, and need no test framework.

#include "reference/convert.hpp"
#include "reference/prelu.hpp"
#include "support/draw.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test::prelu_checks {

using reference::rounded;

inline Type draw_type(Draw& draw) {
  if (!testing_the_cpu()) return draw.one_of({Type::f32, Type::bf16, Type::f16});
  return draw.one_of({Type::f32, Type::bf16, Type::f16, Type::i32, Type::i8, Type::u8});
}

/// Draws the tensors of one call. They mostly share a type and a layout, as they do in practice.
class Problem {
 public:
  Problem(Draw& draw, int64_t most)
      : draw_(draw),
        model_(draw.layout(draw_type(draw), draw.shape(0, 6, most))),
        slope_shape_(draw.broadcast_from(model_.shape())) {}

  Layout data_layout() {
    const Type type = draw_.integer(0, 4) == 4 ? draw_type(draw_) : model_.type();
    return draw_.integer(0, 4) == 4 ? draw_.layout(type, model_.shape())
                                    : Layout(type, model_.shape(), model_.strides());
  }
  Layout slope_layout() { return draw_.layout(draw_.flag() ? draw_type(draw_) : Type::f32, slope_shape_); }

  /// Small multiples of a half, so that products and sums are exact in f32.
  Input filled(const Layout& layout) {
    Array values = random_integers(layout.shape(), -6, 6, draw_.seed());
    for (double& value : values.values) value /= 2;
    return {layout, rounded(values, layout.type())};
  }

 private:
  Draw& draw_;
  Layout model_;
  Dims slope_shape_;
};

inline Input dense(const Array& values, Type type = Type::f32) { return {Layout(type, values.shape), values}; }

inline Array forward(const Input& x, const Input& alpha, const Layout& y, const PreluOptions& options = {}) {
  return run_checked({x, alpha}, {{y}},
                     [&](const Views& in, const Views& out) { prelu(in[0], in[1], out[0], options); })[0];
}

inline reference::PreluGradients backward(const Input& x, const Input& alpha, const Input& dy, const Output& dx,
                                          const Output& dalpha, const PreluBackwardOptions& options = {}) {
  const auto results = run_checked({x, alpha, dy}, {dx, dalpha}, [&](const Views& in, const Views& out) {
    prelu_backward(in[0], in[1], in[2], out[0], out[1], options);
  });
  return {results[0], results[1]};
}

inline reference::PreluGradients backward(const Input& x, const Input& alpha, const Input& dy,
                                          const PreluBackwardOptions& options = {}) {
  return backward(x, alpha, dy, {dy.layout}, {alpha.layout}, options);
}

inline void either_gradient_alone(Draw& draw) {
  Problem problem(draw, 20000);
  const Input x = problem.filled(problem.data_layout());
  const Input alpha = problem.filled(problem.slope_layout());
  const Input dy = problem.filled(problem.data_layout());
  const auto expected = reference::prelu_backward(x.values, alpha.values, dy.values);
  const auto out = run_checked({x, alpha, dy}, {{dy.layout}, {alpha.layout}}, [](const Views& in, const Views& to) {
    prelu_backward(in[0], in[1], in[2], to[0], {});
    prelu_backward(in[0], in[1], in[2], {}, to[1]);
    prelu_backward(in[0], in[1], in[2], {}, {});
  });
  require_close("dx", out[0], rounded(expected.dx, dy.layout.type()));
  require_close("dalpha", out[1], rounded(expected.dalpha, alpha.layout.type()));
}

inline void in_place(Draw& draw) {
  Problem problem(draw, 20000);
  const Input x = problem.filled(problem.data_layout());
  const Input alpha = problem.filled(problem.slope_layout());
  const Input dy = problem.filled(problem.data_layout());
  const Output on_x = {x.layout, x.values};
  const auto out = run_checked({x, alpha, dy}, {on_x, on_x, {dy.layout, dy.values}, {alpha.layout}},
                               [](const Views& in, const Views& to) {
                                 prelu(to[0], in[1], to[0]);
                                 prelu_backward(to[1], in[1], in[2], to[1], to[3]);
                                 prelu_backward(in[0], in[1], to[2], to[2], {});
                               });
  const auto expected = reference::prelu_backward(x.values, alpha.values, dy.values);
  require_close("y", out[0], rounded(reference::prelu(x.values, alpha.values), x.layout.type()));
  require_close("dx on x", out[1], rounded(expected.dx, x.layout.type()));
  require_close("dx on dy", out[2], rounded(expected.dx, dy.layout.type()));
  require_close("dalpha", out[3], rounded(expected.dalpha, alpha.layout.type()));
}

inline void any_forward(Draw& draw) {
  Problem problem(draw, 30000);
  const Input x = problem.filled(problem.data_layout());
  const Input alpha = problem.filled(problem.slope_layout());
  const Layout y = problem.data_layout();
  require_close("y", forward(x, alpha, y), rounded(reference::prelu(x.values, alpha.values), y.type()));
}

inline void any_backward(Draw& draw) {
  Problem problem(draw, 30000);
  const Input x = problem.filled(problem.data_layout());
  const Input alpha = problem.filled(problem.slope_layout());
  const Input dy = problem.filled(problem.data_layout());
  const Layout dx = problem.data_layout();
  const Input old = problem.filled(problem.slope_layout());
  const bool accumulate = draw.flag();

  auto expected = reference::prelu_backward(x.values, alpha.values, dy.values);
  for (std::size_t i = 0; accumulate && i < old.values.values.size(); ++i) {
    expected.dalpha.values[i] += old.values.values[i];
  }
  const auto actual = backward(x, alpha, dy, {dx}, {old.layout, old.values}, {.accumulate = accumulate});
  require_close("dx", actual.dx, rounded(expected.dx, dx.type()));
  require_close("dalpha", actual.dalpha, rounded(expected.dalpha, old.layout.type()));
}

// Large enough to be cut into chunks, with terms that round, so that the harness sees any change in their order.
inline void long_sums() {
  const std::pair<Dims, Dims> cases[] = {{{140001}, {1}},           {{14001, 10}, {1, 10}},
                                         {{9, 3, 5003}, {1, 3, 1}}, {{91, 31, 49}, {1, 31, 1}},
                                         {{101, 1501}, {1, 1501}},  {{2, 83, 29, 29}, {2, 1, 29, 1}}};
  for (const auto& [shape, slope_shape] : cases) {
    const Array x = random_reals(shape, Type::f32, 1);
    const Array alpha = random_reals(slope_shape, Type::f32, 2);
    const Array dy = random_reals(shape, Type::f32, 3);
    const auto expected = reference::prelu_backward(x, alpha, dy);
    const auto actual = backward(dense(x), dense(alpha), dense(dy), {{Type::f32, shape}},
                                 {{Type::f32, slope_shape}, Array(slope_shape, 0.0)}, {.accumulate = true});
    require_close("dx", actual.dx, rounded(expected.dx, Type::f32));
    require_close("dalpha", actual.dalpha, expected.dalpha, 1e-4);
  }
}

}  // namespace tenon::test::prelu_checks
