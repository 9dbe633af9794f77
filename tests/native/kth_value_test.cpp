#include "tenon/kth_value.hpp"

#include <cmath>

#include "framework/property.hpp"
#include "reference/convert.hpp"
#include "reference/reduce.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"

namespace tenon::test {
namespace {

void check_kth(const Input& x, int64_t k, int axis, const Layout& values, const Layout& indices) {
  const auto found = run_checked({x}, {{values}, {indices}}, [&](const Views& in, const Views& out) {
    kth_value(in[0], k, out[0], out[1], {.axis = axis});
  });
  const auto wanted = reference::kth_value(x.values, k, axis);
  require_close("values", found[0], reference::rounded(wanted.values, values.type()));
  require_close("indices", found[1], wanted.indices);
}

TEST(KthValue, MatchesTheReferenceOnAnyAxisLayoutsAndTypes) {
  check_property(150, [](Draw& draw) {
    RealDraw real(draw);
    const Layout x = real.layout(draw.shape(1, 3, draw.one_of({2000, 2000, 2000, 40000})));
    const auto axis = static_cast<int>(draw.integer(0, x.rank() - 1));
    const int64_t range = draw.one_of({1, 100, 60000});
    Array values = random_integers(x.shape(), -range, range, draw.seed());
    for (int64_t i = draw.integer(0, 4); i > 0; --i) {
      values.values[draw.integer(0, x.count() - 1)] = draw.one_of<double>({NAN, -NAN, INFINITY, -INFINITY});
    }
    const int64_t length = x.shape()[axis];
    const Dims shape = reduce_shape(x.shape(), {axis});
    check_kth({x, reference::rounded(values, x.type())}, draw.one_of({int64_t{1}, length, draw.integer(1, length)}),
              axis, real.layout(shape), draw.layout(draw.one_of({Type::i32, Type::i64}), shape));
  });
}

TEST(KthValue, IsRightWhereASampleMisleads) {
  constexpr int64_t length = 256 * 40;
  Array rising({length}, 0.0), periodic = rising, ending_in_nans = rising;
  for (int64_t i = 0; i < length; ++i) {
    rising.values[i] = static_cast<double>(i);
    periodic.values[i] = static_cast<double>(i % 40 * length + i);
    ending_in_nans.values[i] = i < length - 300 ? static_cast<double>(i) : NAN;
  }
  for (const Array& x : {rising, periodic, ending_in_nans, Array({length}, 3.0)}) {
    for (const int64_t k : {int64_t{1}, length / 2, length - 300, length}) {
      EXPECT_NO_THROW(check_kth({{Type::f32, x.shape}, x}, k, 0, {Type::f32, {1}}, {Type::i64, {1}}));
    }
  }
}

TEST(KthValue, NeedsNoIndicesAndRefusesWithTheReason) {
  const float values[] = {3, 1, 2};
  float found = 0;
  const ConstView x(values, {3});
  kth_value(x, 2, View(&found, {}));
  EXPECT_TRUE(refuses([&] { kth_value(x, 4, View(&found, {})); }, "k is 4 but x is 3; it must be from 1 to 3"));
  EXPECT_TRUE(refuses([&] { kth_value(x, 1, View(&found, {1, 1})); }, "values is 1x1 but x is 3"));
  EXPECT_EQ(found, 2);
}

}  // namespace
}  // namespace tenon::test
