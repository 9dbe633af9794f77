#pragma once

// Checks of copy and fill, for every device. They fail by throwing, and need no test framework.

#include <cmath>

#include "reference/convert.hpp"
#include "support/draw.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test::copy_checks {

inline constexpr std::initializer_list<Type> all_types = {Type::f32, Type::f64, Type::bf16, Type::f16,    Type::i64,
                                                          Type::i32, Type::i8,  Type::u8,   Type::boolean};

inline void check_copy(const Layout& src, const Array& values, const Layout& dst) {
  const auto out = run_checked({{src, values}}, {{dst}}, [](const Views& in, const Views& to) { copy(in[0], to[0]); });
  Array expected(dst.shape(), 0.0);
  for_each_index(dst.shape(), [&](const Dims& index) {
    expected[index] = reference::rounded(reference::rounded(values[index], src.type()), dst.type());
  });
  require_close("dst", out[0], expected);
}

inline void any_layouts_and_types(Draw& draw) {
  const Dims shape = draw.shape(0, 6, 40000);
  const Dims src_shape = draw.integer(0, 3) == 3 ? draw.broadcast_from(shape) : shape;
  const Type from = draw.one_of(all_types);
  const Type to = draw.flag() ? draw.one_of(all_types) : from;
  const Layout src = draw.layout(from, src_shape);
  const Layout dst = draw.layout(to, shape);
  check_copy(src, random_integers(src_shape, -300, 300, draw.seed()), dst);
}

inline void any_fill(Draw& draw) {
  const Type type = draw.one_of(all_types);
  const Layout layout = draw.layout(type, draw.shape(0, 5, 40000));
  const double value = draw.one_of<double>({0, -2.5, 1e10, NAN});
  const auto out = run_checked({}, {{layout}}, [&](const Views&, const Views& to) { fill(to[0], value); });
  require_close("dst", out[0], Array(layout.shape(), reference::rounded(value, type)));
}

inline void every_pair_of_types() {
  std::vector<double> values = {0, NAN, INFINITY, 1e300, 1e-300, 65504, 65519.99, 65520, 127.5, 128.5, 255.5, 2.5};
  for (int exponent = -150; exponent <= 128; ++exponent) {
    for (const double tie : {0.0, 0x1p-8, 0x3p-8, 0x1p-11, 0x3p-11, 0x1p-24, 0.5}) {
      for (const double nudge : {0.0, 0x1p-30, -0x1p-30}) values.push_back(std::ldexp(1 + tie + nudge, exponent));
    }
  }
  for (std::size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  const Dims shape = {std::ssize(values)};
  for (const Type from : all_types) {
    for (const Type to : all_types) check_copy({from, shape}, {shape, values}, {to, shape});
  }
}

}  // namespace tenon::test::copy_checks
