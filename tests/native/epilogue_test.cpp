#include "reference/epilogue.hpp"

#include <cmath>
#include <deque>

#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

constexpr std::initializer_list<Type> step_types = {Type::f32, Type::f32, Type::bf16, Type::f16,
                                                    Type::i32, Type::i8,  Type::u8};

/// Steps that are exact in f32 on small whole numbers, with the tensors that they read.
class ExactSteps {
 public:
  ExactSteps(Draw& draw, const Dims& shape) {
    for (int64_t left = draw.integer(0, draw.one_of({2, 5, 9})); left > 0; --left) add_step(draw, tensor(draw, shape));
  }

  Epilogue steps;

 private:
  void add_step(Draw& draw, const ConstView& operand) {
    const Activation activation = draw.one_of<Activation>({{Activation::relu},
                                                           {Activation::relu, 0.5F},
                                                           {Activation::linear, 0.5F, 3},
                                                           {Activation::clip, -7, 20},
                                                           {Activation::abs},
                                                           {Activation::round}});
    const Step choices[] = {
        Binary{Binary::add, operand},
        Binary{Binary::subtract, operand},
        Binary{Binary::multiply, operand},
        Binary{static_cast<Binary::Kind>(draw.integer(Binary::minimum, Binary::greater_equal)), operand},
        Prelu{operand},
        Accumulate{.scale = draw.one_of({1.0F, -2.0F}), .zero_point = draw.one_of({0, 3})},
        activation,
        activation,
    };
    steps.push_back(choices[draw.integer(0, std::ssize(choices) - 1)]);
  }

  const ConstView& tensor(Draw& draw, const Dims& shape) {
    const Dims own = draw.broadcast_from(shape);
    const Layout layout = draw.layout(draw.one_of(step_types), own);
    return tensors_.emplace_back(layout, random_integers(own, -2, 3, draw.seed())).view();
  }

  std::deque<GuardedTensor> tensors_;
};

void check_copy(const Input& src, const Output& dst, const Epilogue& steps) {
  const auto out =
      run_checked({src}, {dst}, [&](const Views& in, const Views& to) { copy(in[0], to[0], {.epilogue = steps}); });
  Array x(dst.layout.shape(), 0.0);
  for_each_index(x.shape, [&](const Dims& i) { x[i] = reference::rounded(src.values[i], src.layout.type()); });
  const Type type = dst.layout.type();
  const Array old = dst.initial ? reference::rounded(*dst.initial, type) : Array();
  require_close("dst", out[0], reference::rounded(reference::epilogue(x, steps, old), type));
}

TEST(Epilogue, CopyMatchesTheReferenceOnAnyStepsLayoutsAndTypes) {
  check_property(300, [](Draw& draw) {
    const Dims shape = draw.shape(0, 5, 20000);
    const Dims src_shape = draw.integer(0, 5) == 5 ? draw.broadcast_from(shape) : shape;
    const Type from =
        draw.integer(0, 9) == 9 ? draw.one_of({Type::f64, Type::i64, Type::boolean}) : draw.one_of(step_types);
    const Input src = {draw.layout(from, src_shape), random_integers(src_shape, -20, 20, draw.seed())};
    const Output dst = {draw.layout(draw.one_of(step_types), shape), random_integers(shape, -9, 9, draw.seed())};
    check_copy(src, dst, ExactSteps(draw, shape).steps);
  });
}

TEST(Epilogue, BinaryStepsFollowIeeeAndPropagateNan) {
  const std::vector<double> values = {0, -0.0, 1, -2, 0x1p-130, 0x1p100, INFINITY, -INFINITY, NAN};
  const int64_t count = std::ssize(values);
  for (const int64_t columns : {count, 8 * count}) {
    Array row({columns}, 0.0);
    for (int64_t i = 0; i < columns; ++i) row.values[i] = values[i % count];
    const GuardedTensor operand(Layout(Type::f32, {count, 1}), Array({count, 1}, values));
    for (int kind = Binary::add; kind <= Binary::greater_equal; ++kind) {
      EXPECT_NO_THROW(check_copy({{Type::f32, row.shape}, row}, {{Type::f32, {count, columns}}},
                                 {Binary{static_cast<Binary::Kind>(kind), operand.view()}}))
          << "kind " << kind;
    }
  }
}

TEST(Epilogue, RoundsTiesToEvenAndSaturates) {
  Array x({131}, 0.0);
  const double values[] = {0.5, 1.5, -2.5, 127.5, 255.5, -128.5, 257, 2049, 3e9, -3e9, INFINITY, -INFINITY, NAN};
  for (int i = 0; i < 131; ++i) x.values[i] = values[i % std::size(values)];
  for (const Type type : step_types) {
    EXPECT_NO_THROW(check_copy({{Type::f32, x.shape}, x}, {{type, x.shape}}, {Activation{Activation::linear}}));
  }
}

TEST(Epilogue, QuantisesWeightsIntoAPackedLayout) {
  const Dims shape = {3, 10, 64, 4};  // [columns / 64, depth / 4, 64, 4] of a row-major 40x192.
  const Input weights = {{Type::f32, shape, {64, 4 * 192, 1, 192}}, random_integers(shape, -90, 90, 1)};
  const GuardedTensor scales(Layout(Type::f32, {3, 1, 64, 1}), random_integers({3, 1, 64, 1}, 1, 3, 2));
  EXPECT_NO_THROW(check_copy(weights, {{Type::i8, shape}}, {Binary{Binary::multiply, scales.view()}}));
}

TEST(Epilogue, TakesTheMostStepsEachWithATensor) {
  const Dims shape = {5, 70};
  const GuardedTensor operand(Layout(Type::bf16, shape), random_integers(shape, -5, 5, 1));
  Epilogue steps(max_epilogue_steps - 1, Binary{Binary::add, operand.view()});
  steps.emplace_back(Accumulate{});
  EXPECT_NO_THROW(check_copy({{Type::i8, shape}, random_integers(shape, -9, 9, 2)},
                             {{Type::f16, shape}, random_integers(shape, -9, 9, 3)}, steps));
}

TEST(Epilogue, AProductStagesTransposedAndNarrowTensorsPieceByPiece) {
  for (const Dims& shape : {Dims{150, 200}, Dims{1, 5000}, Dims{700, 1}, Dims{9, 7}}) {
    const auto [rows, columns] = std::pair(shape[0], shape[1]);
    const Array left = random_integers({rows, 1}, -5, 5, 1);
    const Array right = random_integers({1, columns}, -5, 5, 2);
    const Array old = random_integers(shape, -9, 9, 3);
    const GuardedTensor transposed(Layout(Type::f32, shape, {1, rows}), random_integers(shape, -3, 3, 4));
    const GuardedTensor by_row(Layout(Type::i8, {rows, 1}, {3, 1}), random_integers({rows, 1}, -3, 3, 5));
    const GuardedTensor by_column(Layout(Type::bf16, {columns}, {-1}), random_integers({columns}, -3, 3, 6));
    Epilogue steps = {Binary{Binary::multiply, by_row.view()}, Prelu{transposed.view()}, Accumulate{}};
    steps.resize(max_epilogue_steps, Binary{Binary::add, by_column.view()});

    Array x(shape, 0.0);
    for_each_index(shape, [&](const Dims& i) { x[i] = left[i] * right[i]; });
    for (const Layout& c : {Layout(Type::f16, shape, {1, rows}), Layout(Type::i32, shape, {2 * columns, 2})}) {
      const auto out =
          run_checked({{{Type::f32, left.shape}, left}, {{Type::f32, right.shape}, right}}, {{c, old}},
                      [&](const Views& in, const Views& to) { matmul(in[0], in[1], to[0], {.epilogue = steps}); });
      EXPECT_NO_THROW(require_close("c", out[0], reference::epilogue(x, steps, old)));
    }
  }
}

TEST(Epilogue, TheSourceAndAnOperandMayBeTheOutput) {
  const Array values = random_integers({7, 83}, -50, 50, 1);
  const GuardedTensor tensor(Layout(Type::f32, values.shape, {90, 1}), values);
  copy(tensor.view(), tensor.view(), {.epilogue = {Binary{Binary::multiply, tensor.view()}, Accumulate{}}});
  Array expected = values;
  for (double& value : expected.values) value = value * value + value;
  EXPECT_EQ(tensor.read().values, expected.values);
}

TEST(Epilogue, AccumulatesTheOldOutputAsAnotherType) {
  const float x[] = {10, 10};
  std::uint8_t y[] = {0xff, 1};
  copy(ConstView(x, {2}), View(y, {2}), {.epilogue = {Accumulate{.scale = 2, .type = Type::i8}}});
  EXPECT_EQ(y[0], 8);
  EXPECT_EQ(y[1], 12);
}

TEST(Epilogue, RefusesBadStepsAndSaysWhich) {
  Tensor src(Type::f32, {2, 3});
  Tensor dst(Type::f32, {2, 3});
  const auto with = [&](const Step& step) {
    return [&, step] { copy(src, dst, {.epilogue = {Activation{Activation::relu}, step}}); };
  };
  const Tensor pair(Type::f32, {2});
  const Tensor row(Type::f32, {3});
  const Tensor doubles(Type::f64, {3});
  const View output = dst;
  EXPECT_TRUE(refuses(with(Binary{Binary::add, pair}), "copy: the operand of epilogue[1] is 2 but dst is 2x3"));
  EXPECT_TRUE(refuses(with(Prelu{row}), "the alpha of epilogue[1] is 3 but dst is 2x3"));
  EXPECT_TRUE(refuses(with(Binary{Binary::add, doubles}), "epilogue[1] reads f64", ErrorKind::unsupported));
  EXPECT_TRUE(refuses(with(Accumulate{.type = Type::i8}), "epilogue[1] reads dst as i8 but it is f32"));
  EXPECT_TRUE(refuses(with(Activation{Activation::pow, 1, NAN}), "it must be finite"));
  EXPECT_TRUE(refuses(with(Activation{static_cast<Activation::Kind>(31)}), "unknown kind 31"));
  EXPECT_TRUE(refuses(with(Binary{Binary::add, ConstView(nullptr, row.view())}),
                      "epilogue[1] is 3 but its data pointer is null"));
  EXPECT_TRUE(
      refuses(with(Binary{Binary::add, ConstView(output.data(), row.view())}), "the output dst overlaps epilogue[1]"));
  EXPECT_TRUE(refuses(with(Binary{Binary::add, ConstView(row.view().data(), row.view(), Device::cuda(0))}),
                      "but epilogue[1] is on"));
}

TEST(Epilogue, IsRefusedWhereItIsUnsupported) {
  Tensor floats(Type::f32, {3});
  Tensor doubles(Type::f64, {3});
  const View on_gpu(floats.view().data(), floats.view(), Device::cuda(0));
  const CopyOptions relu = {.epilogue = {Activation{Activation::relu}}};
  const CopyOptions too_long = {.epilogue = Epilogue(max_epilogue_steps + 1, Accumulate{})};
  EXPECT_TRUE(refuses([&] { copy(floats, doubles, relu); }, "dst is f64", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { copy(doubles, floats, too_long); }, "41 steps", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { copy(on_gpu, on_gpu, relu); }, "no driver for an epilogue", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { transfer(floats, on_gpu, relu); }, "no driver for an epilogue", ErrorKind::unsupported));
  EXPECT_TRUE(refuses([&] { fill(floats, 0, relu); }, "fill: it takes no epilogue", ErrorKind::unsupported));
}

}  // namespace
}  // namespace tenon::test
