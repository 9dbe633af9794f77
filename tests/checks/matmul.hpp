#pragma once

// Checks of matmul, for every device. They fail by throwing, and need no test framework.

#include "checks/fusion.hpp"
#include "tenon/detail/matmul.hpp"

namespace tenon::test::matmul_checks {

struct Product {
  Layout a;
  Layout b;
  Layout c;
  Data data = Data::whole;
  Fusion fusion = {};
  MathMode math_mode = MathMode::strict;
  /// `b`, of rank 2, is given as `packing_for` has it, where that pays.
  bool packed = false;

  int64_t depth() const { return a.shape()[a.rank() - 1]; }
};

struct Types {
  Type a = Type::f32;
  Type b = a;
  Type c = is_byte(a) ? Type::i32 : a;
};

inline Product dense_product(const Dims& a, const Dims& b, Types types = {}) {
  return {{types.a, a}, {types.b, b}, {types.c, matmul_shape(a, b)}};
}

/// Dense, with each matrix in column-major order.
inline Layout by_columns(const Layout& layout) {
  const int last = layout.rank() - 1;
  Dims strides = Layout(layout.type(), layout.shape()).strides();
  strides[last - 1] = 1;
  strides[last] = layout.shape()[last - 1];
  return {layout.type(), layout.shape(), strides};
}

/// The elements of a matrix of `type` in the order of `packing_for`, or as they are where packing does not pay.
inline Input packed(const Array& b, Type type) {
  const auto [block, group] = detail::packing_for(type, b.shape[0], b.shape[1], {});
  if (block == 0) return {{type, b.shape}, b};
  Array blocks({(b.shape[1] + block - 1) / block, (b.shape[0] + group - 1) / group, block, group}, 0.0);
  for_each_index(b.shape, [&, block = block, group = group](const Dims& i) {
    blocks[{i[1] / block, i[0] / group, i[1] % block, i[0] % group}] = b[i];
  });
  return {{type, blocks.shape}, blocks};
}

inline void check(const Product& product, const Array& a, const Array& b) {
  const Fusion& fusion = product.fusion;
  const Array bias = fusion.bias ? values_for(*fusion.bias, product.data, 3) : Array({}, 0.0);
  std::vector<Input> inputs = {{product.a, a}, product.packed ? packed(b, product.b.type()) : Input{product.b, b}};
  if (fusion.bias) inputs.push_back({*fusion.bias, bias});
  Output c = {product.c};
  if (fusion.reads_c()) c.initial = values_for(product.c, product.data, 4);

  const auto out = run_checked(inputs, {c}, [&](const Views& in, const Views& to) {
    MatmulOptions options = {.context = {.math_mode = product.math_mode},
                             .alpha = fusion.alpha,
                             .beta = fusion.beta,
                             .a_quantization = fusion.a.option,
                             .b_quantization = fusion.b.option,
                             .c_quantization = fusion.c.option,
                             .epilogue = fusion.epilogue};
    if (fusion.bias) options.bias = in[2];
    (in[1].rank() == product.b.rank() ? matmul : detail::matmul_packed)(in[0], in[1], to[0], options);
  });

  double error = sum_error(product.data, product.depth());
  const bool may_round =
      product.math_mode != MathMode::strict && (product.a.type() == Type::f32 || product.b.type() == Type::f32);
  if (may_round && error > 0) error += 0x1p-7 * static_cast<double>(product.depth());
  require_fused(fusion, out[0], product.c.type(), reference::matmul(fusion.a.values.real(a), fusion.b.values.real(b)),
                error, bias, c.initial);
}

inline void check(const Product& product) {
  check(product, values_for(product.a, product.data, 1), values_for(product.b, product.data, 2));
}

inline Types draw_floats(Draw& draw) {
  if (draw.flag()) return {draw_float(draw), draw_float(draw), draw_result_type(draw)};
  return {draw_float(draw)};
}

inline Types draw_bytes(Draw& draw) {
  return {draw_byte(draw), draw_byte(draw), draw.flag() ? draw_result_type(draw) : Type::i32};
}

inline Types draw_types(Draw& draw) { return draw.flag() ? draw_bytes(draw) : draw_floats(draw); }

/// As `Draw::layout`, but sometimes an axis does not move.
inline Layout draw_input(Draw& draw, Type type, const Dims& shape) {
  Dims strides = draw.layout(type, shape).strides();
  if (!shape.empty() && draw.integer(0, 7) == 7) strides[static_cast<int>(draw.integer(0, shape.size() - 1))] = 0;
  return {type, shape, strides};
}

/// Any shapes and layouts, with or without a bias, alpha and beta. `scale` lengthens the sides.
inline Product draw_product(Draw& draw, Types types, bool packed = false, int64_t scale = 1) {
  const Dims batch = draw.shape(0, draw.one_of({0, 1, 2, 3, max_rank - 2}), draw.one_of({6, 40}));
  const int64_t most = 12000 * scale / Layout(Type::u8, batch).count();
  const auto size = [&](int64_t limit) {
    return draw.integer(1, std::min(limit, draw.one_of<int64_t>({2, 8, 40 * scale, 70, 300 * scale})));
  };
  const int64_t rows = size(most);
  const int64_t columns = size(most / rows);
  const int64_t depth = size(most / std::max(rows, columns));
  const auto stretchable = [&](const Dims& shape) {
    const Dims ones = draw.flag() ? draw.broadcast_from(shape) : shape;
    return Dims(ones.begin() + (draw.integer(0, 3) == 3 ? draw.integer(0, shape.size()) : 0), ones.end());
  };
  Dims a = stretchable(batch);
  Dims b = packed ? Dims{} : stretchable(batch);
  for (const int64_t length : {rows, depth}) a.push_back(length);
  for (const int64_t length : {depth, columns}) b.push_back(length);
  const Dims c = matmul_shape(a, b);

  Product product = {draw_input(draw, types.a, a), draw_input(draw, types.b, b), draw.layout(types.c, c)};
  product.data = draw.one_of({Data::whole, is_byte(types.a) ? Data::seven_bits : Data::real});
  product.packed = packed;
  if (draw.flag()) {
    const Dims shape = draw.flag() ? stretchable(c) : Dims{columns};
    product.fusion.bias = draw_input(draw, draw.flag() ? draw_result_type(draw) : types.c, shape);
  }
  product.fusion.alpha = draw.one_of({1.0F, 1.0F, -0.5F, 2.0F});
  product.fusion.beta = draw.one_of({0.0F, 0.0F, 1.0F, -0.5F});
  return product;
}

/// Gives each of the three tensors any quantisation that it may have.
inline Product quantized(Draw& draw, Product product) {
  if (product.data == Data::real) product.data = Data::whole;
  Fusion& fusion = product.fusion;
  const auto all_but = [](int fixed) { return [fixed](int axis) { return axis != fixed; }; };
  const int a_depth = product.a.rank() - 1;
  const int b_depth = product.b.rank() - 2;
  fusion.a = draw_quantized(draw, fusion, product.a, product.data, all_but(a_depth), all_but(a_depth - draw.flag()));
  fusion.b = draw_quantized(draw, fusion, product.b, product.data, all_but(b_depth), all_but(b_depth));
  const Varies c_varies = [&](int /*axis*/) { return fusion.beta == 0; };
  fusion.c = draw_quantized(draw, fusion, product.c, product.data, c_varies, c_varies,
                            unit_for(product.a.type(), product.data, product.c.type(), product.depth()));
  return product;
}

inline Product with_epilogue(Draw& draw, Product product) {
  product.data = Data::small;
  draw_epilogue(draw, product.fusion, product.c);
  return product;
}

inline void any_floats(Draw& draw) { check(draw_product(draw, draw_floats(draw))); }

inline void every_mix_of_floats() {
  for (const Type a : float_types) {
    for (const Type b : float_types) {
      for (const Type c : float_types) {
        Product product = dense_product({2, 19, 45}, {2, 45, 71}, {a, b, c});
        product.fusion = {.bias = Layout(b, {71}), .alpha = 2, .beta = 1};
        check(product);
        product.data = Data::real;
        check(product);
      }
    }
  }
}

inline void empty_sizes(Types types) {
  for (const auto& [a, b] : {std::pair<Dims, Dims>{{3, 0}, {0, 70}},
                             {{2, 1, 3, 0}, {4, 0, 5}},
                             {{0, 4}, {4, 5}},
                             {{3, 4}, {4, 0}},
                             {{0, 3, 4}, {1, 4, 5}}}) {
    Product product = dense_product(a, b, types);
    check(product);
    product.fusion.beta = -0.5;
    check(product);
    product.fusion.bias = Layout(Type::f32, {b[b.size() - 1]});
    check(product);
    product.fusion.beta = 0;
    check(product);
  }
}

/// Throws unless `a` times `b`, each of one value, is `expected` everywhere.
inline void check_uniform(const Layout& a, double a_value, const Layout& b, double b_value, Type c, double expected) {
  const Dims shape = matmul_shape(a.shape(), b.shape());
  const auto out = run_checked({{a, {a.shape(), a_value}}, {b, {b.shape(), b_value}}}, {{Layout(c, shape)}},
                               [](const Views& in, const Views& to) { matmul(in[0], in[1], to[0]); });
  require_close("c", out[0], {shape, expected});
}

inline void sums_of_sixteen_bit_ones() {
  check_uniform({Type::bf16, {8, 1024}}, 1, {Type::bf16, {1024, 8}}, 1, Type::bf16, 1024);
  check_uniform({Type::f16, {8, 4096}}, 1, {Type::f16, {4096, 8}}, 1, Type::f16, 4096);
  check_uniform({Type::bf16, {64, 1, 33}, {33, 3, 1}}, 1, {Type::bf16, {64, 33, 256}}, 1, Type::bf16, 33);
}

/// 1 + 2^-12 needs more bits than TF32 has, and 1 + 2^-10 more than bf16.
inline void rounds_only_f32_and_only_if_allowed() {
  const Dims shape = {64, 64};
  check_uniform({Type::f32, shape}, 1 + 0x1p-12, {Type::bf16, shape}, 1, Type::f32, 64 + 0x1p-6);
  for (const MathMode mode : {MathMode::tf32, MathMode::bf16}) {
    for (const Type other : {Type::f16, Type::bf16}) {
      Product product = dense_product(shape, shape, {Type::f16, other, Type::f32});
      product.math_mode = mode;
      check(product, {shape, 1 + 0x1p-10}, {shape, 1.0});
    }
  }
}

inline void any_math_mode(Draw& draw) {
  Product product = draw_product(draw, {Type::f32, draw_float(draw), draw_float(draw)});
  product.math_mode = draw.one_of({MathMode::bf16, MathMode::bf16, MathMode::tf32});
  check(product);
}

}  // namespace tenon::test::matmul_checks
