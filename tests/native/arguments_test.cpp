// The checks that every operator inherits, tried through copy.

#include <set>

#include "framework/property.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {
namespace {

TEST(Layout, RefusesImpossibleShapes) {
  EXPECT_TRUE(refuses([] { return Layout(Type::f32, {3, -1}); }, "3x-1 has a negative size"));
  EXPECT_TRUE(refuses([] { return Layout(Type::f32, {1LL << 31, 0, 1LL << 31}); }, "2^60 bytes"));
  EXPECT_TRUE(refuses([] { return Layout(Type::f32, {3, 3}, {INT64_MIN, 1}); }, "2^60 bytes"));
  EXPECT_TRUE(refuses([] { return Layout(Type::f32, {3, 3}, {1}); }, "has 2 axes but the strides (1) have 1"));
  EXPECT_TRUE(refuses([] { return Dims{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}; }, "rank 13 is over the limit of 12"));
}

TEST(Tensor, RefusesTheWrongElementTypeAndImpossibleSizes) {
  EXPECT_TRUE(refuses([] { Tensor(Type::f32, {2}).data<double>(); }, "f32, not f64"));
  EXPECT_TRUE(refuses([] { return Tensor(Type::f32, {1LL << 55}); }, "no room", ErrorKind::out_of_memory));
}

TEST(Arguments, RefusesBadPointers) {
  float values[4] = {};
  const Layout pair(Type::f32, {2});
  EXPECT_TRUE(refuses([&] { copy({nullptr, pair}, {values, pair}); }, "copy: src is 2 but its data pointer is null"));
  EXPECT_TRUE(refuses([&] { fill({reinterpret_cast<char*>(values) + 1, pair}, 1); }, "not aligned"));
  EXPECT_TRUE(refuses([&] { copy({values, pair}, {values + 2, pair, Device::cuda()}); }, "dst is on cuda:0"));
  EXPECT_TRUE(refuses([&] { fill({values, pair}, 1, {{.max_threads = -1}}); }, "max_threads is -1"));
}

std::multiset<int64_t> bytes_of(const Layout& layout, int64_t origin) {
  std::multiset<int64_t> bytes;
  for_each_index(layout.shape(), [&](const Dims& index) {
    int64_t offset = 0;
    for (int axis = 0; axis < index.size(); ++axis) offset += index[axis] * layout.strides()[axis];
    for (int64_t byte = 0; byte < size_of(layout.type()); ++byte)
      bytes.insert(origin + offset * size_of(layout.type()) + byte);
  });
  return bytes;
}

TEST(Arguments, RefusesExactlyTheOutputsThatOverlap) {
  check_property(3000, [](Draw& draw) {
    const Dims shape = {draw.integer(1, 4), draw.integer(1, 4), draw.integer(1, 3)};
    const auto layout = [&](Type type) {
      return Layout(type, shape, {draw.integer(-20, 20), draw.integer(-20, 20), draw.integer(-20, 20)});
    };
    const Layout src = layout(Type::f16);
    const Layout dst = layout(Type::f32);
    const int64_t shift = 2 * draw.integer(-20, 20);

    const std::multiset<int64_t> read = bytes_of(src, shift);
    const std::multiset<int64_t> written = bytes_of(dst, 0);
    const bool overlaps = std::any_of(written.begin(), written.end(),
                                      [&](int64_t byte) { return written.count(byte) + read.count(byte) > 1; });
    std::vector<float> memory(400);
    char* origin = reinterpret_cast<char*>(&memory[200]);
    const bool refused = refuses([&] { copy({origin + shift, src}, {origin, dst}); }, "overlaps");
    if (refused != overlaps) throw std::runtime_error(refused ? "refused disjoint views" : "accepted an overlap");
  });
}

}  // namespace
}  // namespace tenon::test
