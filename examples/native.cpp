// One layer through the native API.

#include <cstdint>
#include <cstdio>
#include <tenon/tenon.hpp>

int main() try {
  const float table[3][2] = {{1, 2}, {3, 4}, {5, 6}};
  const std::int64_t ids[] = {2, 0};
  const float weights[2][2] = {{1, 1}, {1, -2}};
  const float slope = 0.5F;

  tenon::Tensor x(tenon::Type::f32, {2, 2});
  tenon::Tensor y(tenon::Type::f32, {2, 2});
  tenon::getitem({table[0], {3, 2}}, {tenon::ConstView(ids, {2})}, x);
  tenon::inner_product(x, tenon::ConstView(weights[0], {2, 2}), y);
  tenon::prelu(y, {&slope, {}}, y);

  const float* result = y.data<float>();
  std::printf("%g %g %g %g\n", result[0], result[1], result[2], result[3]);  // 11 -3.5 3 -1.5
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
