#include "tenon/rearrange.hpp"

#include "framework/property.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

Layout draw_layout(Draw& draw, const Dims& shape) {
  return draw.layout(draw.one_of({Type::f32, Type::f32, Type::f32, Type::bf16, Type::i64, Type::u8}), shape);
}

Input draw_input(Draw& draw, const Dims& shape) {
  return {draw_layout(draw, shape), random_integers(shape, 0, 255, draw.seed())};
}

TEST(Concat, JoinsAnyLayoutsAndTypesOnAnyAxis) {
  check_property(100, [](Draw& draw) {
    Dims shape = draw.shape(1, 4, 500);
    const auto axis = static_cast<int>(draw.integer(0, shape.size() - 1));
    std::vector<Dims> shapes(draw.integer(1, 4), shape);
    std::vector<Input> inputs;
    for (Dims& own : shapes) {
      own[axis] = draw.integer(inputs.empty() ? 1 : 0, 20);
      inputs.push_back(draw_input(draw, own));
    }
    Array expected(concat_shape(shapes, axis), -1.0);
    int64_t start = 0;
    for (const Input& input : inputs) {
      for_each_index(input.values.shape, [&](const Dims& from) {
        Dims to = from;
        to[axis] += start;
        expected[to] = input.values[from];
      });
      start += input.values.shape[axis];
    }
    const auto y = run_checked(inputs, {{draw_layout(draw, expected.shape)}}, [&](const Views& in, const Views& out) {
      concat(std::vector<ConstView>(in.begin(), in.end()), out[0], {.axis = axis - shape.size()});
    });
    require_close("y", y[0], expected);
  });
}

TEST(Concat, MixesLargeInputsWithSmallOnes) {
  std::vector<Input> inputs;
  std::vector<double> expected;
  for (const int64_t size : {5, 40000, 7, 9, 33000}) {
    inputs.push_back({{Type::f32, {size}}, random_integers({size}, 0, 999, size)});
    expected.insert(expected.end(), inputs.back().values.values.begin(), inputs.back().values.values.end());
  }
  const auto y = run_checked(inputs, {{{Type::f32, {std::ssize(expected)}}}}, [](const Views& in, const Views& out) {
    concat(std::vector<ConstView>(in.begin(), in.end()), out[0]);
  });
  EXPECT_EQ(y[0].values, expected);
}

TEST(ChannelShuffle, InterleavesGroupsAndItsBackwardUndoesThat) {
  check_property(100, [](Draw& draw) {
    Dims shape = draw.shape(1, 4, 200);
    const ChannelShuffleOptions options{.groups = draw.integer(1, 8),
                                        .axis = static_cast<int>(draw.integer(0, shape.size() - 1))};
    const int64_t members = draw.integer(1, 20);
    shape[options.axis] = options.groups * members;
    const Input x = draw_input(draw, shape);
    Array expected(shape, -1.0);
    for_each_index(shape, [&](const Dims& from) {
      Dims to = from;
      to[options.axis] = from[options.axis] % members * options.groups + from[options.axis] / members;
      expected[to] = x.values[from];
    });
    const auto results =
        run_checked({x}, {{draw_layout(draw, shape)}, {x.layout}}, [&](const Views& in, const Views& out) {
          channel_shuffle(in[0], out[0], options);
          channel_shuffle_backward(out[0], out[1], options);
        });
    require_close("y", results[0], expected);
    require_close("dx", results[1], x.values);
  });
}

TEST(Rearrange, RefusesBadArgumentsWithTheReason) {
  const GuardedTensor a({Type::f32, {4, 6}});
  const GuardedTensor b({Type::f32, {4, 2}});
  const GuardedTensor y({Type::f32, {4, 6}});
  EXPECT_TRUE(refuses([&] { concat({}, y); }, "no inputs"));
  EXPECT_TRUE(refuses([&] { concat({a.view(), b.view()}, y); }, "input 1 is 4x2 but input 0 is 4x6"));
  EXPECT_TRUE(refuses([&] { concat({a.view(), b.view()}, y, {.axis = 1}); }, "y is 4x6 but the inputs make 4x8"));
  EXPECT_TRUE(refuses([&] { concat({a.view()}, y, {.axis = 2}); }, "axis is 2"));
  EXPECT_TRUE(refuses([&] { channel_shuffle(a.view(), y, {.groups = 4}); }, "groups is 4"));
  EXPECT_TRUE(refuses([&] { channel_shuffle(a.view(), y, {.groups = 0}); }, "groups is 0"));
  EXPECT_TRUE(refuses([&] { channel_shuffle(a.view(), a, {.groups = 2}); }, "overlaps"));
  EXPECT_TRUE(refuses([&] { channel_shuffle_backward(a.view(), b); }, "dx is 4x2 but dy is 4x6"));
}

}  // namespace
}  // namespace tenon::test
