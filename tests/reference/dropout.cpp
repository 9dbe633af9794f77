#include "reference/dropout.hpp"

#include <bit>
#include <cmath>

namespace tenon::reference {

Words threefry(Words counter, const Words& key) {
  constexpr int first_rotations[] = {10, 11, 13, 23, 6, 17, 25, 18};
  constexpr int second_rotations[] = {26, 21, 27, 5, 20, 11, 10, 20};
  const std::uint32_t schedule[] = {key[0], key[1], key[2], key[3], key[0] ^ key[1] ^ key[2] ^ key[3] ^ 0x1bd11bda};
  auto& [a, b, c, d] = counter;
  for (int round = 0; round < 13; ++round) {
    if (round % 4 == 0) {
      for (int word = 0; word < 4; ++word) counter[word] += schedule[(round / 4 + word) % 5];
      d += round / 4;
    }
    a += b;
    c += d;
    counter = {a, std::rotl(d, second_rotations[round % 8]) ^ c, c, std::rotl(b, first_rotations[round % 8]) ^ a};
  }
  // Each round exchanged two words, and their number is odd.
  return {a, d, c, b};
}

test::Array dropout_mask(const Dims& shape, double probability, std::uint64_t seed, std::uint64_t offset) {
  const auto words = [](std::uint64_t first, std::uint64_t second) {
    return Words{std::uint32_t(first), std::uint32_t(first >> 32), std::uint32_t(second), std::uint32_t(second >> 32)};
  };
  test::Array mask(shape, 0.0);
  for (std::size_t i = 0; i < mask.values.size(); ++i) {
    const std::uint32_t draw = threefry(words(i / 64 * 16 + i % 16, offset), words(seed, 0))[i / 16 % 4] >> 1;
    mask.values[i] = draw >= std::round(probability * 0x1p31) ? 1 : 0;
  }
  return mask;
}

test::Array masked_dropout(const test::Array& x, const test::Array& mask, double probability) {
  test::Array y(x.shape, 0.0);
  test::for_each_index(x.shape, [&](const Dims& index) {
    if (mask[index] != 0 && probability < 1) y[index] = x[index] / (1 - probability);
  });
  return y;
}

}  // namespace tenon::reference
