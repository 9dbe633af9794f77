#include "cpu/kernels/dropout.hpp"

#include "cpu/kernels/map.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// The generator is Threefry-4x32 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011). It only adds, rotates and xors,
// which every target does on whole vectors.
constexpr int rounds = 13;
constexpr int rotations[8][2] = {{10, 26}, {11, 21}, {13, 27}, {23, 5}, {6, 20}, {17, 11}, {25, 10}, {18, 20}};
constexpr uint32_t key_parity = 0x1bd11bda;

constexpr int group_counters = draw_group / 4;
// The vectors of counters that go through the rounds together, to hide the latency of each other's steps.
constexpr int together = lanes < group_counters ? 2 : 1;

TENON_INLINE void mix(U32& a, U32& b, int rotation) {
  a += b;
  b = (b << rotation | b >> (32 - rotation)) ^ a;
}

/// Turns the four words of each counter into random ones.
TENON_INLINE void threefry(U32 (&counters)[together][4], const uint32_t (&key)[5]) {
  TENON_UNROLL
  for (int round = 0; round < rounds; ++round) {
    TENON_UNROLL
    for (auto& x : counters) {
      if (round % 4 == 0) {
        TENON_UNROLL
        for (int word = 0; word < 4; ++word) x[word] += key[(round / 4 + word) % 5] + (word == 3 ? round / 4 : 0);
      }
      mix(x[0], x[round % 2 == 0 ? 1 : 3], rotations[round % 8][0]);
      mix(x[2], x[round % 2 == 0 ? 3 : 1], rotations[round % 8][1]);
    }
  }
}

TENON_INLINE uint32_t low(std::uint64_t x) { return static_cast<uint32_t>(x); }
TENON_INLINE uint32_t high(std::uint64_t x) { return static_cast<uint32_t>(x >> 32); }

void draw(const MaskDraws& draws, int64_t first, int64_t groups, uint8_t* kept) {
  const auto [seed, offset, threshold] = draws;
  const uint32_t key[] = {low(seed), high(seed), 0, 0, low(seed) ^ high(seed) ^ key_parity};
  for (int64_t group = 0; group < groups; ++group) {
    const std::uint64_t number = (first + group) * group_counters;
    I32 flags[draw_group / lanes / 4][4];
    for (int start = 0; start < group_counters / lanes; start += together) {
      U32 words[together][4];
      TENON_UNROLL
      for (int v = 0; v < together; ++v) {
        words[v][0] = bits_as<U32>(lane_numbers() + (start + v) * lanes) + low(number);
        words[v][1] = U32{} + high(number);
        words[v][2] = U32{} + low(offset);
        words[v][3] = U32{} + high(offset);
      }
      threefry(words, key);
      TENON_UNROLL
      for (int i = 0; i < 4 * together; ++i) {
        const int place = i % 4 * (group_counters / lanes) + start + i / 4;
        flags[place / 4][place % 4] = bits_as<I32>(words[i / 4][i % 4] >> 1) > threshold;
      }
    }
    TENON_UNROLL
    for (const auto& four : flags) {
      const I32 bytes = pack_bytes<int8_t>(four) & 0x01010101;
      __builtin_memcpy(kept, &bytes, sizeof bytes);
      kept += sizeof bytes;
    }
  }
}

template <class T>
void apply(const Tile& tile, float scale) {
  map_tile<Output<T>, Input<T>, Input<uint8_t>>(
      tile, [scale](F32& y, F32 x, F32 mask) TENON_LAMBDA { y = select(mask > 0, x * scale, F32{}); });
}

DropoutKernels::Apply apply_for(Type type) {
  return type == Type::f32 ? apply<float> : type == Type::bf16 ? apply<BFloat16> : apply<Float16>;
}

}  // namespace

extern constinit const DropoutKernels dropout_kernels{.draw = draw, .apply = apply_for};

}  // namespace tenon::cpu::TENON_TARGET
