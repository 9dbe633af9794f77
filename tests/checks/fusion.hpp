#pragma once

// What the checks of every matrix product share: their data, their options beside the factors, and the right answer.

#include <algorithm>
#include <cmath>
#include <memory>

#include "reference/convert.hpp"
#include "reference/epilogue.hpp"
#include "reference/matmul.hpp"
#include "support/draw.hpp"
#include "support/guarded_tensor.hpp"
#include "support/harness.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {

inline constexpr Type float_types[] = {Type::f32, Type::bf16, Type::f16};
inline constexpr Type byte_types[] = {Type::u8, Type::i8};
inline constexpr Type result_types[] = {Type::f32, Type::bf16, Type::f16, Type::i32, Type::i8, Type::u8};

inline bool is_byte(Type type) { return type == Type::u8 || type == Type::i8; }
inline Type draw_float(Draw& draw) { return float_types[draw.integer(0, 2)]; }
inline Type draw_byte(Draw& draw) { return byte_types[draw.integer(0, 1)]; }
inline Type draw_result_type(Draw& draw) { return result_types[draw.integer(0, testing_the_cpu() ? 5 : 2)]; }

/// What the factors hold.
enum class Data {
  whole,       ///< Every byte, or whole floats whose sums are exact in f32 but not in 16 bits.
  seven_bits,  ///< As `whole`, but bytes are too small for a pair of their products to pass 16 bits.
  small,       ///< So small that an epilogue's steps are exact too.
  real,        ///< Floats in (-1, 1). Their sums round, which shows the order of the terms.
};

inline std::pair<int64_t, int64_t> range_of(Type type, Data data) {
  if (data == Data::small) return {type == Type::u8 ? 0 : -4, 4};
  const int64_t values = data == Data::seven_bits ? 128 : 256;
  if (type == Type::u8) return {0, values - 1};
  if (type == Type::i8) return {-values / 2, values / 2 - 1};
  return {-31, 31};
}

inline Array values_for(const Layout& layout, Data data, int64_t seed) {
  const auto [low, high] = range_of(layout.type(), data);
  const bool reals = data == Data::real && std::ranges::count(float_types, layout.type()) > 0;
  const Array values =
      reals ? random_reals(layout.shape(), layout.type(), seed) : random_integers(layout.shape(), low, high, seed);
  // Elements that share an address hold one value.
  return std::ranges::count(layout.strides(), 0) > 0 ? GuardedTensor(layout, values).read() : values;
}

/// Throws unless each element of `actual` is the rounding to `type` of a value within `slack` of `expected`.
inline void require_rounded(std::string_view name, const Array& actual, Array expected, Type type, const Array& slack) {
  for_each_index(expected.shape, [&](const Dims& i) {
    const double low = reference::rounded(expected[i] - slack[i], type);
    const double high = reference::rounded(expected[i] + slack[i], type);
    expected[i] = actual[i] >= low && actual[i] <= high ? actual[i] : reference::rounded(expected[i], type);
  });
  require_close(name, actual, expected);
}

/// How far a sum of `terms` products of `data` may be from the exact one.
inline double sum_error(Data data, int64_t terms) {
  return data == Data::real ? 1e-6 * static_cast<double>(terms + 1) : 0;
}

/// One tensor's quantisation, as an operator and as the reference take it.
struct Quantized {
  Quantization option = {};
  reference::Quantization values = {};
};

/// Which of a tensor's axes a scale or zero point may vary along.
using Varies = std::function<bool(int axis)>;

/// All that a product does beside multiplying. Every factor here is a power of two, so that results stay exact.
struct Fusion {
  std::optional<Layout> bias = {};
  float alpha = 1;
  float beta = 0;
  Quantized a = {};
  Quantized b = {};
  Quantized c = {};
  Epilogue epilogue = {};
  /// The error of an epilogue that ends in an approximation, relative to 1 + the result's size.
  double epilogue_error = 0;
  /// Behind the views above, which are on the CPU.
  std::vector<std::shared_ptr<GuardedTensor>> tensors = {};

  ConstView keep(const Layout& layout, const Array& values, Edge edge = Edge::end) {
    return tensors.emplace_back(std::make_shared<GuardedTensor>(layout, values, edge))->view();
  }

  bool reads_c() const {
    return beta != 0 ||
           std::ranges::any_of(epilogue, [](const Step& s) { return std::holds_alternative<Accumulate>(s); });
  }
};

/// Scales around `unit` and, for integers, zero points, each absent or in any of the three forms.
inline Quantized draw_quantized(Draw& draw, Fusion& owner, const Layout& tensor, Data data, const Varies& scale_varies,
                                const Varies& zero_point_varies, double unit = 1) {
  Quantized result;
  const int rank = tensor.rank();
  const int along = draw.flag() ? rank - 1 - static_cast<int>(draw.integer(0, rank - 1)) : -1;
  if (along >= 0) result.option.axis = draw.flag() ? along - rank : along;

  const auto draw_shape = [&](const Varies& varies) {
    Dims shape = tensor.shape();
    for (int axis = 0; axis < rank; ++axis) {
      if (!varies(axis) || (along >= 0 && axis != along) || draw.integer(0, 2) == 0) shape[axis] = 1;
    }
    return shape;
  };
  const auto give = [&](Type type, Array values) {
    const int64_t count = std::ssize(values.values);
    if (along >= 0 || (count == 1 && draw.flag())) values.shape = count == 1 && draw.flag() ? Dims{} : Dims{count};
    return owner.keep(draw.layout(type, values.shape), values, draw.one_of({Edge::end, Edge::start}));
  };

  if (unit != 1 || draw.flag()) {
    result.values.scale = random_integers(draw_shape(scale_varies), -1, 1, draw.seed());
    for (double& scale : result.values.scale.values) scale = unit * std::exp2(scale);
    result.option.scale = give(Type::f32, result.values.scale);
  }
  if (std::ranges::count(float_types, tensor.type()) == 0 && draw.flag()) {
    const auto [low, high] = range_of(tensor.type(), data);
    result.values.zero_point = random_integers(draw_shape(zero_point_varies), low, high, draw.seed());
    result.option.zero_point = give(Type::i32, result.values.zero_point);
  }
  return result;
}

/// A scale for `c` that leaves most sums of `depth` products within the range of a byte.
inline double unit_for(Type factors, Data data, Type c, int64_t depth) {
  if (!is_byte(c)) return 1;
  const auto [low, high] = range_of(factors, data);
  const double typical = static_cast<double>((high - low) * (high - low)) * std::sqrt(depth) / 8;
  return std::exp2(std::ilogb(1 + typical / 32));
}

/// A few steps that are exact on small data, and perhaps then one that is not.
inline void draw_epilogue(Draw& draw, Fusion& fusion, const Layout& c) {
  const auto operand = [&](bool any_rank) {
    const Dims full = draw.broadcast_from(c.shape());
    const Dims shape(full.begin() + (any_rank ? draw.integer(0, full.size()) : 0), full.end());
    const Type type = draw_result_type(draw);
    return fusion.keep(draw.layout(type, shape), random_integers(shape, type == Type::u8 ? 0 : -2, 2, draw.seed()));
  };
  const auto exact_step = [&]() -> Step {
    switch (draw.integer(0, 3)) {
      case 0:
        return draw.one_of<Activation>({{Activation::relu},
                                        {Activation::relu, 0.5F},
                                        {Activation::linear, -2, 3},
                                        {Activation::clip, -20, 50},
                                        {Activation::abs}});
      case 1:
        return Binary{draw.one_of({Binary::add, Binary::subtract, Binary::multiply, Binary::maximum, Binary::less}),
                      operand(true)};
      case 2:
        return Prelu{operand(false)};
      default:
        return Accumulate{draw.one_of({1.0F, -0.5F}), is_byte(c.type()) ? draw.one_of({0, 3}) : 0};
    }
  };
  for (int64_t steps = draw.integer(1, 3); steps > 0; --steps) fusion.epilogue.push_back(exact_step());
  if (draw.integer(0, 3) < 3) return;
  fusion.epilogue.emplace_back(Activation{draw.one_of({Activation::gelu, Activation::tanh, Activation::swish})});
  fusion.epilogue_error = 1e-5;
}

/// Throws unless `c` is right. `product` is that of the real values of the factors, within `error`. `old` is what `c`
/// held before, if that is read.
inline void require_fused(const Fusion& fusion, const Array& c, Type type, Array product, double error,
                          const Array& bias, const std::optional<Array>& old) {
  const Array before = fusion.beta != 0 ? fusion.c.values.real(old.value()) : Array({}, 0.0);
  const reference::Quantization& output = fusion.c.values;
  const bool exact_integers = type == Type::i32 && error == 0 && fusion.alpha == 1 && fusion.epilogue.empty() &&
                              (fusion.beta == 0 || fusion.beta == 1) && (!fusion.bias || fusion.bias->type() == type) &&
                              !fusion.a.option.scale && !fusion.b.option.scale && !fusion.c.option.scale;
  Array slack = product;
  for_each_index(product.shape, [&](const Dims& i) {
    const double terms[] = {fusion.alpha * product[i], bias[i], fusion.beta * before[i]};
    product[i] = terms[0] + terms[1] + terms[2];
    // Terms are multiples of 1/8, which f32 holds up to 2^21. Beyond that each of a few operations may round.
    double size = std::abs(output.scale[i] * output.zero_point[i]);
    for (const double term : terms) size += std::abs(term);
    slack[i] = std::abs(fusion.alpha) * error + ((size < 0x1p21 && error == 0) || exact_integers ? 0 : 0x1p-22 * size);
  });
  if (!fusion.epilogue.empty()) product = reference::epilogue(product, fusion.epilogue, old.value_or(product));
  for_each_index(product.shape, [&](const Dims& i) {
    const double size = std::abs(product[i]) + std::abs(output.scale[i] * output.zero_point[i]);
    if (fusion.epilogue_error > 0) slack[i] += fusion.epilogue_error * (1 + size);
    slack[i] /= output.scale[i];
  });
  require_rounded("the result", c, output.stored(product), type, slack);
}

}  // namespace tenon::test
