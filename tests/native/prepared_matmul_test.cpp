#include "tenon/detail/prepared_matmul.hpp"

#include "checks/matmul.hpp"
#include "framework/property.hpp"

namespace tenon::test {
namespace {

using namespace matmul_checks;
using detail::PreparedMatmul;

/// Throws unless one plan gives the bits of `matmul` wherever its tensors lie, and on any number of threads.
void check_prepared(const Product& product) {
  const std::optional<Layout>& bias = product.fusion.bias;
  const Array b = values_for(product.b, product.data, 2);
  std::vector<Input> inputs = {{product.a, values_for(product.a, product.data, 1)},
                               product.packed ? packed(b, product.b.type()) : Input{product.b, b}};
  if (bias) inputs.push_back({*bias, values_for(*bias, product.data, 3)});
  const bool is_packed = inputs[1].layout.rank() != product.b.rank();
  const auto prepared = PreparedMatmul::make(product.a, inputs[1].layout, is_packed, bias ? &*bias : nullptr, product.c,
                                             product.math_mode);
  if (prepared == nullptr) throw std::runtime_error("a small product was not prepared");

  run_checked(inputs, {{product.c}}, [&](const Views& in, const Views& to) {
    MatmulOptions options = {.context = {.math_mode = product.math_mode}};
    if (bias) options.bias = in[2];
    const GuardedTensor expected(product.c);
    (is_packed ? detail::matmul_packed : matmul)(in[0], in[1], expected, options);

    const auto run_into = [&](const View& c) {
      return prepared->try_run({in[0].data(), in[1].data(), bias ? in[2].data() : nullptr, c.data()}, options.context);
    };
    const GuardedTensor actual(product.c);
    if (!run_into(to[0]) || !run_into(actual)) throw std::runtime_error("it declined tensors that lie apart");
    if (actual.bytes() != expected.bytes()) throw std::runtime_error("its bits are not those of matmul");
  });
}

TEST(PreparedMatmul, GivesTheBitsOfMatmul) {
  check_property(200, [](Draw& draw) {
    Product product = draw_product(draw, draw_types(draw), draw.integer(0, 3) == 3);
    product.math_mode = draw.one_of({MathMode::strict, MathMode::bf16});
    check_prepared(product);
  });
}

TEST(PreparedMatmul, GivesThemWhereThreadsShareASum) {
  Product product = dense_product({2, 3, 9001}, {2, 9001, 5});
  product.data = Data::real;
  product.fusion.bias = Layout(Type::f32, {2, 1, 5});
  EXPECT_NO_THROW(check_prepared(product));
}

TEST(PreparedMatmul, IsNotMadeForWhatIsEmptyOrLargeOrOverlapsItself) {
  const auto is_made = [](int64_t depth, const Layout& c) {
    return PreparedMatmul::make({Type::f32, {c.shape()[0], depth}}, {Type::f32, {depth, c.shape()[1]}}, false, nullptr,
                                c, MathMode::strict) != nullptr;
  };
  EXPECT_TRUE(is_made(3, {Type::f32, {2, 4}}));
  EXPECT_FALSE(is_made(0, {Type::f32, {2, 4}}));
  EXPECT_FALSE(is_made(3, {Type::f32, {0, 4}}));
  EXPECT_FALSE(is_made(1000, {Type::f32, {1000, 1000}}));
  EXPECT_FALSE(is_made(3, {Type::f32, {2, 4}, {2, 1}}));
}

TEST(PreparedMatmul, DeclinesPointersThatNeedChecksAndWritesNothing) {
  // Each input has four floats. Those of `a` run backwards, so its pointer is at the last.
  const Layout square(Type::f32, {2, 2});
  const auto prepared =
      PreparedMatmul::make({Type::f32, {2, 2}, {-2, -1}}, square, false, &square, square, MathMode::strict);
  std::vector<float> memory(32, 1);
  const auto at = [&](int element, int bytes = 0) { return reinterpret_cast<char*>(&memory[element]) + bytes; };
  const PreparedMatmul::Data apart = {at(7), at(12), at(20), at(8)};

  for (const auto input : {&PreparedMatmul::Data::a, &PreparedMatmul::Data::b, &PreparedMatmul::Data::bias}) {
    for (char* const place : {static_cast<char*>(nullptr), at(27, 2)}) {
      PreparedMatmul::Data data = apart;
      data.*input = place;
      EXPECT_FALSE(prepared->try_run(data, {}));
    }
  }
  // Null, misaligned, and on the first and the last element of each input.
  for (char* const c : {static_cast<char*>(nullptr), at(26, 1), at(1), at(7), at(9), at(15), at(17), at(23)}) {
    EXPECT_FALSE(prepared->try_run({apart.a, apart.b, apart.bias, c}, {}));
  }
  std::vector<float> expected(32, 1);
  EXPECT_EQ(memory, expected);

  EXPECT_TRUE(prepared->try_run(apart, {}));
  std::fill_n(&expected[8], 4, 3);
  EXPECT_EQ(memory, expected);
}

}  // namespace
}  // namespace tenon::test
