#pragma once

// Solutions that releases have saved. Every later one must load them, so they never change.

#include <cstdint>
#include <string>
#include <vector>

namespace tenon::test {

/// Format 1: a 2x2 convolution of a 1x1x3x3 image to two channels, then a bias, then a leaky ReLU of slope 0.5.
inline const std::vector<std::uint64_t> fused_solution_of_format_1 = {
    // clang-format off
    0x6c6f536e6f6e6554, 1, 1, 3, 0, 0, 2, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0xffffffffffffffff, 0, 1, 1, 2,
    1, 1, 4, 1, 1, 3, 3, 9, 9, 3, 1, 2, 1, 4, 2, 1, 2, 2, 4, 4, 2, 1, 3, 0, 1, 43, 1, 4, 1, 2, 1, 1, 2, 1, 1, 1, 2,
    0, 8, 0x3fe0000000000000, 0, 0, 0, 0xb14ea7df45573de9,
    // clang-format on
};

inline std::string bytes_of(const std::vector<std::uint64_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0])};
}

/// Makes the last word the checksum of the others.
inline void seal(std::vector<std::uint64_t>& words) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes_of({words.begin(), words.end() - 1}))
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  words.back() = hash;
}

}  // namespace tenon::test
