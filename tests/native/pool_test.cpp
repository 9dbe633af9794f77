#include "reference/pool.hpp"

#include <cmath>
#include <numeric>

#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "reference/epilogue.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

using reference::rounded;

Layout channels_last(Type type, const Dims& shape) {
  Dims strides = shape;
  int64_t count = shape[1];
  for (int axis = shape.size() - 1; axis >= 2; count *= shape[axis--]) strides[axis] = count;
  strides[0] = count;
  strides[1] = 1;
  return {type, shape, strides};
}

/// Draws the tensors of one call. They mostly share a type and a layout, as they do in practice.
class Problem {
 public:
  explicit Problem(Draw& draw) : draw_(draw), type_(draw_type()), last_(draw.flag()) {
    x = {draw.integer(1, 3), draw.one_of<int64_t>({1, 2, 3, 5, 16, 37, 70})};
    const int64_t axes = draw.integer(1, 3);
    int64_t room = 4000 / (x[0] * x[1]);
    for (int axis = 0; axis < axes; ++axis) {
      const int64_t size = draw.integer(1, std::clamp<int64_t>(room, 1, axis + 1 < axes ? 6 : 70));
      room /= size;
      x.push_back(size);
      window.size.push_back(draw.integer(1, axes == 1 ? 9 : 3));
      window.stride.push_back(draw.integer(1, 4));
      window.dilation.push_back(draw.one_of({1, 1, 2, 3}));
      const int64_t reach = (window.size[axis] - 1) * window.dilation[axis] + 1;
      window.padding_before.push_back(draw.integer(0, reach / 2 + 1));
      window.padding_after.push_back(std::max(draw.integer(-1, 2), reach - size - window.padding_before[axis]));
      resized.push_back(draw.integer(1, 2 * size + 2));
    }
    resized[0] = x[0];
    resized[1] = x[1];
  }

  Layout layout(const Dims& shape, std::optional<Type> fixed = {}) {
    const Type type = fixed ? *fixed : draw_.integer(0, 5) == 5 ? draw_type() : type_;
    if (draw_.integer(0, 5) == 5) return draw_.layout(type, shape);
    return last_ ? channels_last(type, shape) : Layout(type, shape);
  }

  Input filled(const Dims& shape) {
    const Layout drawn = layout(shape);
    return {drawn, rounded(random_integers(shape, -6, 6, draw_.seed()), drawn.type())};
  }

  Dims x;
  Dims resized = {0, 0};
  PoolWindow window;

 private:
  Type draw_type() {
    return draw_.one_of({Type::f32, Type::f32, Type::f32, Type::bf16, Type::f16, Type::i32, Type::i8, Type::u8});
  }

  Draw& draw_;
  Type type_;
  bool last_;
};

/// For sums with inexact weights: requires one of the values that a slightly wrong sum rounds to.
void require_rounded(const char* name, Array actual, const Array& exact, Type type) {
  for (std::size_t i = 0; i < exact.values.size(); ++i) {
    const double value = exact.values[i];
    const double slack = 2e-5 * std::max(1.0, std::abs(value));
    double& found = actual.values[i];
    if (rounded(value - slack, type) <= found && found <= rounded(value + slack, type)) found = value;
  }
  require_close(name, actual, exact);
}

Array mapped(const Input& in, const Layout& out, const std::function<void(const View&, const View&)>& call) {
  return run_checked({in}, {{out}}, [&](const Views& from, const Views& to) { call(from[0], to[0]); })[0];
}

void check_max(const Input& x, const PoolWindow& window, const Layout& y, const Layout& indices, const Input& dy,
               const Layout& dx) {
  const auto expected = reference::max_pool(x.values, window);
  const auto out = run_checked({x, dy}, {{y}, {y}, {indices}, {dx}}, [&](const Views& in, const Views& to) {
    max_pool(in[0], window, to[0]);
    max_pool(in[0], window, to[1], to[2]);
    max_pool_backward(in[1], to[2], window, to[3]);
  });
  require_close("y", out[0], rounded(expected.y, y.type()));
  require_close("y beside indices", out[1], out[0]);
  Array named = out[2];
  for (std::size_t i = 0; i < named.values.size(); ++i) {
    if (expected.indices.values[i] < 0) named.values[i] = -1;
  }
  require_close("indices", named, expected.indices);
  require_close("dx", out[3], rounded(reference::max_pool_backward(dy.values, named, window, dx.shape()), dx.type()));
}

TEST(MaxPool, MatchesTheReferenceInBothDirections) {
  check_property(150, [](Draw& draw) {
    Problem problem(draw);
    const Dims y = pool_shape(problem.x, problem.window);
    Input x = problem.filled(problem.x);
    if (x.layout.type() == Type::f32 && draw.flag()) {
      for (double& value : x.values.values) value = value < 0 ? -HUGE_VAL : value == 6 ? NAN : value;
    }
    const Layout dx = problem.layout(problem.x);
    const Layout indices = problem.layout(y, draw.one_of({Type::u8, Type::u8, Type::i32}));
    const Input dy = problem.filled(y);
    check_max(x, problem.window, problem.layout(y), indices, dy, dx);
  });
}

TEST(MaxPool, CutsLargeImagesIntoBoxes) {
  const PoolWindow plane = {{3, 3}, {2, 2}, {1, 1}, {1, 1}, {1, 1}};
  const PoolWindow line = {{3}, {2}, {2}, {1}, {1}};
  for (const Dims& shape : {Dims{1, 5, 99, 90}, Dims{1, 70, 3, 250}, Dims{2, 3, 6001}}) {
    const PoolWindow& window = shape.size() == 3 ? line : plane;
    const Dims y = pool_shape(shape, window);
    const Array x = random_integers(shape, -99, 99, 1);
    const Array dy = random_integers(y, -9, 9, 2);
    EXPECT_NO_THROW(check_max({Layout(Type::f16, shape), x}, window, channels_last(Type::f32, y), Layout(Type::u8, y),
                              {channels_last(Type::f32, y), dy}, Layout(Type::bf16, shape)));
  }
}

TEST(MaxPool, FindsALoneNanAmongWholeBundlesOfChannels) {
  const Dims shape = {1, 100, 4, 20};
  const PoolWindow window = {{2, 3}, {2, 2}, {1, 1}, {0, 1}, {0, 1}};
  const Dims y = pool_shape(shape, window);
  Array x = random_integers(shape, -9, 9, 1);
  for (const int64_t channel : {5, 70, 99}) x[Dims{0, channel, 2, 7}] = NAN;
  for (const Type type : {Type::f32, Type::bf16}) {
    for (const bool last : {false, true}) {
      const auto layout = [&](Type of, const Dims& dims) { return last ? channels_last(of, dims) : Layout(of, dims); };
      EXPECT_NO_THROW(check_max({layout(type, shape), x}, window, layout(type, y), layout(Type::u8, y),
                                {layout(type, y), random_integers(y, 1, 9, 2)}, layout(type, shape)));
    }
  }
}

TEST(MaxPool, NumbersMoreThan256Taps) {
  const Dims shape = {1, 3, 20, 21};
  const PoolWindow window = {{17, 18}, {2, 1}, {1, 1}, {0, 0}, {0, 0}};
  const Dims y = pool_shape(shape, window);
  EXPECT_NO_THROW(check_max({Layout(Type::f32, shape), random_reals(shape, Type::f32, 1)}, window, Layout(Type::f32, y),
                            Layout(Type::i32, y), {Layout(Type::f32, y), random_integers(y, 1, 9, 2)},
                            Layout(Type::f32, shape)));
}

TEST(MaxPool, AWindowOfNanGivesNan) {
  const GuardedTensor x(Layout(Type::f32, {1, 1, 6}), Array({1, 1, 6}, {NAN, NAN, NAN, 1, 2, NAN}));
  const GuardedTensor y(Layout(Type::f32, {1, 1, 3}), Array({1, 1, 3}, 0.0));
  max_pool(x.view(), {{2}}, y);
  EXPECT_NO_THROW(require_close("y", y.read(), Array({1, 1, 3}, NAN)));
}

TEST(AveragePool, MatchesTheReferenceInBothDirections) {
  check_property(150, [](Draw& draw) {
    Problem problem(draw);
    const PoolWindow& window = problem.window;
    const bool padded = draw.flag();
    const Input x = problem.filled(problem.x);
    const Input dy = problem.filled(pool_shape(problem.x, window));
    const Array y = mapped(x, dy.layout, [&](const View& from, const View& to) {
      average_pool(from, window, to, {.count_padding = padded});
    });
    require_rounded("y", y, reference::average_pool(x.values, window, padded), dy.layout.type());
    const Array dx = mapped(dy, x.layout, [&](const View& from, const View& to) {
      average_pool_backward(from, window, to, {.count_padding = padded});
    });
    require_rounded("dx", dx, reference::average_pool_backward(dy.values, window, padded, problem.x), x.layout.type());
  });
}

TEST(AveragePool, KeepsAnInfinityInsideItsWindows) {
  const Dims shape = {1, 1, 40};
  const PoolWindow window = {{3}, {1}, {1}, {1}, {1}};
  Array x(shape, 3.0);
  x.values[0] = x.values[17] = HUGE_VAL;
  const Array y = mapped({Layout(Type::f32, shape), x}, Layout(Type::f32, shape),
                         [&](const View& from, const View& to) { average_pool(from, window, to); });
  EXPECT_NO_THROW(require_close("y", y, reference::average_pool(x, window, false)));
}

TEST(Resample, MatchesTheReferenceInBothDirections) {
  check_property(150, [](Draw& draw) {
    Problem problem(draw);
    const Interpolation how = draw.one_of({Interpolation::nearest, Interpolation::linear});
    const Input x = problem.filled(problem.x);
    const Input dy = problem.filled(problem.resized);
    const Array y =
        mapped(x, dy.layout, [&](const View& from, const View& to) { resample(from, to, {.interpolation = how}); });
    require_rounded("y", y, reference::resample(x.values, how, problem.resized), dy.layout.type());
    const Array dx = mapped(
        dy, x.layout, [&](const View& from, const View& to) { resample_backward(from, to, {.interpolation = how}); });
    require_rounded("dx", dx, reference::resample_backward(dy.values, how, problem.x), x.layout.type());
  });
}

TEST(Pool, AppliesAnEpilogueWithAnyBroadcast) {
  check_property(60, [](Draw& draw) {
    Problem problem(draw);
    const Input x = problem.filled(problem.x);
    const Input old = problem.filled(pool_shape(problem.x, problem.window));
    const Dims broadcast = draw.broadcast_from(old.layout.shape());
    const Input addend = problem.filled({broadcast.begin() + draw.integer(0, 2), broadcast.end()});
    const auto steps = [](const View& operand) {
      return Epilogue{Activation{Activation::relu}, Binary{Binary::add, operand}, Accumulate{2}};
    };
    const auto out = run_checked({x, addend}, {{old.layout, old.values}}, [&](const Views& in, const Views& to) {
      max_pool(in[0], problem.window, to[0], {}, {.epilogue = steps(in[1])});
    });
    const GuardedTensor operand(addend.layout, addend.values);
    const Array exact =
        reference::epilogue(reference::max_pool(x.values, problem.window).y, steps(operand), old.values);
    require_close("y", out[0], rounded(exact, old.layout.type()));
  });
}

using Map = std::function<void(const View&, const View&)>;

/// Compares `backward` with central differences of the sum of dy * forward(x).
void check_gradient(const Dims& x_shape, const Dims& y_shape, const Map& forward, const Map& backward) {
  Array x(x_shape, 0.0);
  for (std::size_t i = 0; i < x.values.size(); ++i) x.values[i] = static_cast<double>(i * 37 % 101);  // All differ.
  const GuardedTensor dy(Layout(Type::f32, y_shape), random_integers(y_shape, -3, 3, 1));
  const auto loss = [&](std::size_t moved, double step) {
    Array at = x;
    at.values[moved] += step;
    const GuardedTensor y(dy.view());
    forward(GuardedTensor(Layout(Type::f32, x_shape), at), y);
    const std::vector<double> values = y.read().values;
    return std::inner_product(values.begin(), values.end(), dy.read().values.begin(), 0.0);
  };
  Array slopes = x;
  for (std::size_t i = 0; i < x.values.size(); ++i) slopes.values[i] = (loss(i, 0.25) - loss(i, -0.25)) * 2;
  const GuardedTensor dx(Layout(Type::f32, x_shape));
  backward(dy, dx);
  require_close("dx", dx.read(), slopes, 1e-3);
}

TEST(Pool, GradientsMatchFiniteDifferences) {
  const Dims x = {1, 2, 6, 7};
  const PoolWindow window = {.size = {3, 2}, .stride = {2, 1}, .dilation = {1, 2}, .padding_before = {1, 1}};
  const Dims y = pool_shape(x, window);
  const GuardedTensor indices(Layout(Type::u8, y));
  EXPECT_NO_THROW(check_gradient(
      x, y, [&](const View& from, const View& to) { max_pool(from, window, to, indices.view()); },
      [&](const View& from, const View& to) { max_pool_backward(from, indices.view(), window, to); }));
  EXPECT_NO_THROW(check_gradient(
      x, y, [&](const View& from, const View& to) { average_pool(from, window, to); },
      [&](const View& from, const View& to) { average_pool_backward(from, window, to); }));
  for (const Interpolation way : {Interpolation::nearest, Interpolation::linear}) {
    EXPECT_NO_THROW(check_gradient(
        x, {1, 2, 11, 4}, [&](const View& from, const View& to) { resample(from, to, {.interpolation = way}); },
        [&](const View& from, const View& to) { resample_backward(from, to, {.interpolation = way}); }));
  }
}

TEST(Pool, TakesEmptyTensors) {
  const auto nothing = [](const Dims& shape) { return View(nullptr, Layout(Type::f32, shape)); };
  EXPECT_NO_THROW(max_pool(nothing({0, 3, 4}), {{2}}, nothing({0, 3, 2})));
  const GuardedTensor y(Layout(Type::f32, {2, 3, 2}));
  average_pool(nothing({2, 3, 0}), {.size = {1}, .padding_before = {1}}, y);
  EXPECT_NO_THROW(require_close("y", y.read(), Array({2, 3, 2}, 0.0)));
  const GuardedTensor dx(Layout(Type::f32, {2, 3, 2}));
  resample_backward(nothing({2, 3, 0}), dx);
  EXPECT_NO_THROW(require_close("dx", dx.read(), Array({2, 3, 2}, 0.0)));
}

TEST(Pool, RefusesBadWindowsAndShapesWithTheReason) {
  const GuardedTensor x(Layout(Type::f32, {1, 2, 20, 20}));
  const GuardedTensor y(Layout(Type::f32, {1, 2, 1, 1}));
  const GuardedTensor bytes(Layout(Type::u8, {1, 2, 1, 1}));
  const GuardedTensor wide(Layout(Type::f64, {1, 2, 1, 1}));
  const GuardedTensor other(Layout(Type::f32, {1, 3, 1, 1}));
  const auto pooling = [&](const PoolWindow& window) { return [&, window] { max_pool(x.view(), window, y); }; };
  EXPECT_TRUE(refuses(pooling({}), "the window has no size"));
  EXPECT_TRUE(refuses(pooling({{2}}), "size is (2) but there are 2 spatial axes"));
  EXPECT_TRUE(refuses(pooling({{2, 2}, {1, 0}}), "stride is (1, 0); each value must be at least 1"));
  EXPECT_TRUE(refuses(pooling({.size = {2, 2}, .padding_before = {-1, 0}}), "padding before is (-1, 0)"));
  EXPECT_TRUE(refuses(pooling({.size = {2, 11}, .dilation = {1, 2}}), "spans 21 positions of axis 3, which has 20"));
  EXPECT_TRUE(refuses(pooling({{2, 2}}), "to 1x2x10x10"));
  EXPECT_TRUE(refuses([] { pool_shape({4, 4}, {{2}}); }, "1 to 3 spatial axes"));
  EXPECT_TRUE(refuses([&] { max_pool(x.view(), {{20, 20}}, y, bytes.view()); }, "u8 for at most 256 taps"));
  EXPECT_TRUE(refuses([&] { average_pool(x.view(), {{20, 20}}, wide); }, "y is f64", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { average_pool(x.view(), {{1, 1}}, x); }, "overlap"));
  EXPECT_TRUE(refuses([&] { resample_backward(other.view(), x); }, "dx is 1x2x20x20 but dy is 1x3x1x1"));
}

TEST(Pool, TakesOneSlopeOfAHigherRank) {
  const float x[] = {-2, -4, 6, 2};
  const float slope = 0.5F;
  float y[2] = {};
  average_pool(ConstView(x, {1, 1, 4}), {.size = {2}, .stride = {2}}, View(y, {1, 1, 2}),
               {.epilogue = {Prelu{ConstView(&slope, {1, 1, 1, 1, 1})}}});
  EXPECT_EQ(y[0], -1.5F);
  EXPECT_EQ(y[1], 4);
}

}  // namespace
}  // namespace tenon::test
