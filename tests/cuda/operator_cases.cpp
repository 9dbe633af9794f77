// The CPU's checks, and the shapes that reach the GPU's own paths.

#include "checks/copy.hpp"
#include "checks/getitem.hpp"
#include "checks/inner_product.hpp"
#include "checks/matmul.hpp"
#include "checks/prelu.hpp"
#include "cuda/cases.hpp"

namespace tenon::test {
namespace {

// Drawn shapes seldom have rows of whole 16-byte accesses.
void prelu_on_whole_packets(Draw& draw) {
  using namespace prelu_checks;
  const Type type = draw_float(draw);
  const Dims shape = {draw.integer(1, 70), draw.integer(1, 30),
                      draw.one_of({2, 4, 8}) * draw.integer(1, draw.one_of({1, 40}))};
  const Dims slopes = draw.broadcast_from(shape);
  const Input x = dense(random_integers(shape, -3, 3, draw.seed()), type);
  const Input alpha = dense(random_integers(slopes, -3, 3, 1), draw_float(draw));
  const Input dy = dense(random_integers(shape, -3, 3, 2), type);
  const auto expected = reference::prelu_backward(x.values, alpha.values, dy.values);
  const auto actual = backward(x, alpha, dy);
  require_close("y", forward(x, alpha, x.layout), reference::prelu(x.values, alpha.values));
  require_close("dx", actual.dx, expected.dx);
  require_close("dalpha", actual.dalpha, rounded(expected.dalpha, alpha.layout.type()));
}

void prelu_on_special_values(Draw& /*draw*/) {
  using namespace prelu_checks;
  const Input x = dense({{6}, {INFINITY, -INFINITY, 0x1p100, -2.5, 1.25, NAN}});
  const Input alpha = dense({{6}, {0.25, 0.5, 0.25, 0.25, INFINITY, 1}});
  require_close("y", forward(x, alpha, x.layout), {{6}, {INFINITY, -INFINITY, 0x1p100, -0.625, 1.25, NAN}});
  require_close("dalpha", backward(x, alpha, dense({{6}, 1.0})).dalpha, {{6}, {0, -INFINITY, 0, -2.5, 0, NAN}});
  const Input empty = dense({{0, 6}, 0.0});
  require_close("an empty sum", backward(empty, alpha, empty, {.axis = 1}).dalpha, {{6}, 0.0});
}

void copy_on_whole_packets(Draw& draw) {
  const Dims shape = {draw.integer(1, 50), 4 * draw.integer(1, 200)};
  copy_checks::check_copy({draw_float(draw), shape}, random_integers(shape, -300, 300, draw.seed()),
                          {draw_float(draw), shape});
}

// Runs of every length and alignment, against the groups of 32, 1024 and 32768 that are summed beforehand.
void getitem_on_runs_of_any_length(Draw& draw) {
  using namespace getitem_checks;
  std::vector<double> indices;
  const int64_t rows = draw.integer(1, 6);
  for (int64_t row = 0; row < rows; ++row) {
    indices.insert(indices.end(), draw.integer(1, draw.one_of({40, 100, 3000, 9000})), static_cast<double>(row));
  }
  std::shuffle(indices.begin(), indices.end(), std::mt19937_64(draw.seed()));
  OwnedSubscript subscript;
  subscript.add(Array({std::ssize(indices)}, indices));
  check_both_ways(draw, {rows, draw.one_of({1, 3, 8})}, subscript);
}

void getitem_on_a_million_duplicates(Draw& /*draw*/) {
  const int64_t count = 1000003;
  Tensor dx = upload({{3}, 5.0});
  const Tensor one = upload({{}, 1.0});
  const Tensor index = upload({{}, 1.0}, Type::i64);
  const auto repeated = [&](const ConstView& scalar) {
    return ConstView(scalar.data(), Layout(scalar.type(), {count}, {0}), scalar.device());
  };
  getitem_backward(repeated(one), {repeated(index)}, dx, {.accumulate = true});
  require_close("dx", download(dx), {{3}, {5, 5.0 + count, 5}});
}

// The harness compares the bits of its runs, and these terms round.
void getitem_repeats_its_bits(Draw& draw) {
  using namespace getitem_checks;
  OwnedSubscript subscript;
  subscript.add(long_runs(draw, 100));
  const Array sources = reference::getitem_sources({100, 4}, subscript.entries);
  const Array dy = random_reals(sources.shape, Type::f32, 1);
  require_close("dx", gradient({Type::f32, dy.shape}, dy, subscript.entries, {100, 4}),
                reference::getitem_backward(dy, sources, {{100, 4}, 0.0}), 1e-2);
}

// Around the size at which sorting begins. One of the harness's runs is misaligned.
void getitem_chooses_its_way_whatever_the_alignment(Draw& /*draw*/) {
  using namespace getitem_checks;
  OwnedSubscript subscript;
  subscript.add(Array({256}, 1.0));
  for (const int64_t width : {1028, 4100}) {
    const Layout dy(Type::f32, {256, width});
    const Layout padded(Type::f32, {256 * width + 1});
    const Array terms = random_reals(padded.shape(), Type::f32, 1);
    run_checked({{padded, terms}}, {{Layout(Type::f32, {2, width})}}, [&](const Views& in, const Views& out) {
      getitem_backward({in[0].data(), dy, in[0].device()}, on_test_device(subscript.entries), out[0]);
    });
  }
}

void getitem_flags_a_miscounted_mask(Draw& /*draw*/) {
  const Tensor x = upload({{4}, {1, 2, 3, 4}});
  for (const auto& [mask, picked] : {std::pair<Array, Array>{{{4}, {0, 1, 0, 1}}, {{3}, {2, 4, 0}}},
                                     {{{4}, {0, 0, 1, 0}}, {{3}, {3, 0, 0}}},
                                     {{{4}, 1.0}, {{3}, {1, 2, 3}}}}) {
    Tensor y = upload({{3}, 9.0});
    Tensor errors = upload({{1}, 0.0}, Type::i32);
    getitem(x, {upload(mask, Type::boolean)}, y, {.errors = errors});
    require_close("y", download(y), picked);
    require_close("errors", download(errors), {{1}, -1.0});
  }
}

void getitem_skips_bad_indices_with_nowhere_to_flag_them(Draw& /*draw*/) {
  Tensor dx = upload({{2}, 9.0});
  getitem_backward(upload({{3}, 1.0}), {upload({{3}, {1, 2, -3}}, Type::i32)}, dx);
  require_close("dx", download(dx), {{2}, {0, 1}});
}

void inner_product_on_empty_layers(Draw& /*draw*/) {
  using namespace inner_product_checks;
  for (const Layer& layer : {dense_layer(3, {0}, 5), dense_layer(0, {4}, 5), dense_layer(3, {4}, 0)})
    check_every_pass(layer);
}

// 1 + 2^-12 needs more bits than TF32 has.
void inner_product_keeps_f32_unless_allowed(Draw& /*draw*/) {
  const double fine = 1 + 0x1p-12;
  const Tensor src = upload({{256, 256}, fine});
  const Tensor weights = upload({{256, 256}, 1.0});
  Tensor dst(Type::f32, {256, 256}, Device::cuda());
  inner_product(src, weights, dst);
  require_close("strict", download(dst), {{256, 256}, 256 * fine});
  inner_product(src, weights, dst, {.context = {.math_mode = MathMode::tf32}});
  require_close("tf32", download(dst), {{256, 256}, 256 * fine}, 0x1p-4);
}

// Drawn layouts seldom reach cuBLASLt as they lie.
void matmul_on_every_kind_of_batch(Draw& draw) {
  using namespace matmul_checks;
  const Type type = draw_float(draw);
  const Layout heads(type, {6, 7, 8, 8}, {448, 8, 56, 1});
  for (Product product : {dense_product({5, 8, 16}, {16, 24}, {type}),        // One taller product.
                          dense_product({5, 1, 16}, {16, 24}, {type}),        // The same, of single rows.
                          dense_product({8, 16}, {5, 16, 24}, {type}),        // A batch stride of 0.
                          dense_product({5, 3, 3}, {5, 3, 3}, {type}),        // Misaligned after the first.
                          dense_product({3, 1, 4, 8}, {1, 5, 8, 4}, {type}),  // A few calls.
                          dense_product({9, 1, 4, 8}, {1, 7, 8, 4}, {type}),  // Gathered into one.
                          Product{heads, by_columns(heads), heads}}) {        // Interleaved.
    if (draw.flag()) product.c = by_columns(product.c);
    const Dims biases[] = {product.c.shape(), {product.c.shape().end()[-1]}, {product.c.shape().end()[-2], 1}, {}};
    product.fusion = {.bias = Layout(type, biases[draw.integer(0, 3)]), .alpha = 2, .beta = draw.one_of({0.0F, -0.5F})};
    check(product);
  }
}

void matmul_on_a_batch_too_long_for_one_call(Draw& /*draw*/) {
  using namespace matmul_checks;
  check(dense_product({65537, 1, 2}, {65537, 2, 1}));
}

void matmul_refuses_what_only_the_cpu_has(Draw& /*draw*/) {
  const Tensor floats = upload({{2, 2}, 1.0});
  const Tensor bytes = upload({{2, 2}, 1.0}, Type::i8);
  const Tensor scale = upload({{}, 2.0});
  Tensor c = upload({{2, 2}, 7.0});
  const ConstView deep(scale.view().data(), {Type::f32, {2, int64_t{1} << 31}, {0, 0}}, scale.device());
  const Epilogue relu = {Activation{Activation::relu}};
  constexpr ErrorKind kind = ErrorKind::unsupported;
  expect_refusal([&] { matmul(bytes, bytes, c); }, kind, "a is i8 and b is i8; on CUDA");
  expect_refusal([&] { matmul(floats, floats, c, {.a_quantization = {.scale = scale}}); }, kind, "quantised a on cuda");
  expect_refusal([&] { matmul(floats, floats, c, {.epilogue = relu}); }, kind, "an epilogue on cuda");
  expect_refusal([&] { inner_product(bytes, bytes, c); }, kind, "src is i8 and weights is i8; on CUDA");
  expect_refusal([&] { inner_product(floats, floats, c, {.epilogue = relu}); }, kind, "an epilogue on cuda");
  expect_refusal([&] { inner_product(deep, deep, c); }, kind, "the inputs (2147483648)");
  const ConstView tall(deep.data(), {Type::f32, {deep.shape()[1], 2}, {0, 0}}, deep.device());
  expect_refusal([&] { matmul(deep, tall, c); }, kind, "the depth (2147483648)");
  require_close("c", download(c), {{2, 2}, 7.0});
}

}  // namespace

std::vector<Case> operator_cases() {
  const auto every_pass = [](Draw& draw) {
    inner_product_checks::check_every_pass(inner_product_checks::draw_layer(draw));
  };
  return {
      {"copy on any layouts and types", copy_checks::any_layouts_and_types, 200},
      {"copy on whole packets", copy_on_whole_packets, 30},
      {"copy between every pair of types", [](Draw& /*draw*/) { copy_checks::every_pair_of_types(); }},
      {"fill", copy_checks::any_fill, 60},
      {"prelu", prelu_checks::any_forward, 150},
      {"prelu backward", prelu_checks::any_backward, 150},
      {"prelu with either gradient alone", prelu_checks::either_gradient_alone, 50},
      {"prelu in place", prelu_checks::in_place, 40},
      {"prelu on whole packets", prelu_on_whole_packets, 40},
      {"prelu on special values", prelu_on_special_values},
      {"prelu with long sums", [](Draw& /*draw*/) { prelu_checks::long_sums(); }},
      {"getitem on any subscript", getitem_checks::any_subscript, 300},
      {"getitem with bad indices", getitem_checks::bad_indices, 100},
      {"getitem on any row width", getitem_checks::any_row_width, 60},
      {"getitem on short runs, in order", getitem_checks::short_runs_in_order, 30},
      {"getitem on long runs", getitem_checks::long_runs_of_one_index, 3},
      {"getitem on runs of any length", getitem_on_runs_of_any_length, 30},
      {"getitem on a million duplicates", getitem_on_a_million_duplicates},
      {"getitem repeats its bits", getitem_repeats_its_bits},
      {"getitem chooses its way whatever the alignment", getitem_chooses_its_way_whatever_the_alignment},
      {"getitem flags a miscounted mask", getitem_flags_a_miscounted_mask},
      {"getitem skips bad indices with nowhere to flag them", getitem_skips_bad_indices_with_nowhere_to_flag_them},
      {"inner product on any layouts and types", every_pass, 150},
      {"inner product on empty layers", inner_product_on_empty_layers},
      {"inner product keeps f32 unless allowed", inner_product_keeps_f32_unless_allowed},
      {"matmul on any batches, layouts and types", matmul_checks::any_floats, 300},
      {"matmul on every mix of types", [](Draw& /*draw*/) { matmul_checks::every_mix_of_floats(); }},
      {"matmul on every kind of batch", matmul_on_every_kind_of_batch, 30},
      {"matmul on a batch too long for one call", matmul_on_a_batch_too_long_for_one_call},
      {"matmul on empty sizes", [](Draw& draw) { matmul_checks::empty_sizes(matmul_checks::draw_floats(draw)); }, 6},
      {"matmul sums in f32", [](Draw& /*draw*/) { matmul_checks::sums_of_sixteen_bit_ones(); }},
      {"matmul in any math mode", matmul_checks::any_math_mode, 30},
      {"matmul rounds only f32", [](Draw& /*draw*/) { matmul_checks::rounds_only_f32_and_only_if_allowed(); }},
      {"matmul refuses what only the CPU has", matmul_refuses_what_only_the_cpu_has},
  };
}

}  // namespace tenon::test
