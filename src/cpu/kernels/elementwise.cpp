#include "cpu/kernels/elementwise.hpp"

#include "cpu/kernels/map.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// ReLU only chooses between a value and zero, so it works on the elements' bits, in registers full of them.

/// The bit patterns of a type: `count` of them from `first` on.
template <class Bits>
struct Patterns {
  Bits first;
  Bits count;
};

/// Sets operand 0 to the last operand, or to zero, by whether operand 1 is among `patterns`.
template <class Bits, int operands, bool keep_those>
TENON_INLINE void gate_rows(const Tile& tile, Patterns<Bits> patterns) {
  typedef Bits Register __attribute__((vector_size(sizeof(I32))));
  constexpr int64_t width = sizeof(Register);
  const Traffic traffic = tile.traffic;
  for (int64_t row = 0; row * tile.columns < tile.count; ++row) {
    const int64_t bytes = min(tile.columns, tile.count - row * tile.columns) * int64_t{sizeof(Bits)};
    char* starts[operands];
    int64_t ahead[operands];
    TENON_UNROLL
    for (int k = 0; k < operands; ++k) {
      starts[k] = static_cast<char*>(tile.data[k]) + row * tile.row_bytes[k];
      ahead[k] = tile.ahead_bytes[k];
    }
    const auto gate = [&](int64_t i, int64_t size, bool streaming) TENON_LAMBDA {
      Register x = {};
      Register passed = {};
      __builtin_memcpy(&x, starts[1] + i, size);
      __builtin_memcpy(&passed, starts[operands - 1] + i, size);
      const auto among = x - patterns.first < patterns.count;
      const Register result = (keep_those ? among : ~among) ? passed : Register{};
      if (streaming) return stream_raw(starts[0] + i, bits_as<I32>(result));
      __builtin_memcpy(starts[0] + i, &result, size);
    };
    int64_t i = 0;
    for (; i + block_vectors * width <= bytes; i += block_vectors * width) {
      TENON_UNROLL
      for (int k = 0; k < operands; ++k) {
        if (k == 0 ? traffic == Traffic::prefetched : traffic != Traffic::cached)
          prefetch_run<block_vectors * width>(starts[k] + i, ahead[k]);
      }
      TENON_UNROLL
      for (int v = 0; v < block_vectors; ++v) gate(i + v * width, width, traffic == Traffic::streamed);
    }
    for (; i + width <= bytes; i += width) gate(i, width, false);
    if (i < bytes) gate(i, bytes - i, false);
  }
  if (traffic == Traffic::streamed) finish_streaming();
}

template <class Bits>
constexpr Bits sign_bit = Bits{1} << (8 * sizeof(Bits) - 1);

/// For a float whose infinity has the bits `largest`. NaN and -0 are not negative.
template <class Bits, Bits largest>
void relu_of_floats(const Tile& tile) {
  gate_rows<Bits, 2, false>(tile, {sign_bit<Bits> + 1, largest});
}

template <class Bits>
void relu_of_integers(const Tile& tile) {
  gate_rows<Bits, 2, false>(tile, {sign_bit<Bits>, sign_bit<Bits>});
}

template <class Bits, Bits largest>
void relu_backward(const Tile& tile) {
  gate_rows<Bits, 3, true>(tile, {1, largest});
}

constexpr uint32_t f32_infinity = 0x7f800000;
constexpr uint16_t bf16_infinity = 0x7f80;
constexpr uint16_t f16_infinity = 0x7c00;

TileKernel find_relu(Type type) {
  switch (type) {
    // clang-format off
    case Type::f32: return relu_of_floats<uint32_t, f32_infinity>;
    case Type::bf16: return relu_of_floats<uint16_t, bf16_infinity>;
    case Type::f16: return relu_of_floats<uint16_t, f16_infinity>;
    case Type::i8: return relu_of_integers<uint8_t>;
    default: return nullptr;
      // clang-format on
  }
}

TileKernel find_relu_backward(Type type) {
  switch (type) {
    // clang-format off
    case Type::f32: return relu_backward<uint32_t, f32_infinity>;
    case Type::bf16: return relu_backward<uint16_t, bf16_infinity>;
    case Type::f16: return relu_backward<uint16_t, f16_infinity>;
    default: return nullptr;
      // clang-format on
  }
}

template <class T, class... Terms>
void sum(const Tile& tile, const float* weights) {
  [&]<std::size_t... term>(std::index_sequence<term...>) TENON_LAMBDA {
    const float weight[] = {weights[term]...};
    map_tile<Output<T>, Terms...>(tile, [&](F32& y, auto... x) TENON_LAMBDA { y = (... + (weight[term] * x)); });
  }
  (std::index_sequence_for<Terms...>{});
}

template <class T, class Second>
void multiply(const Tile& tile, const float* weights) {
  map_tile<Output<T>, Input<T>, Second>(tile, [a_weight = weights[0], b_weight = weights[1]](F32& y, F32 a, F32 b) {
    y = a_weight * a * (b_weight * b);
  });
}

using Weighted = ElementwiseKernels::Weighted;

template <class Find>
Weighted find_for(Type type, Find find) {
  return type == Type::f32 ? find(float{}) : type == Type::bf16 ? find(BFloat16{}) : nullptr;
}

Weighted find_sum(Type type, int64_t terms) {
  return find_for(type, [=]<class T>(T /*tag*/) -> Weighted {
    using X = Input<T>;
    return terms == 2 ? sum<T, X, X> : terms == 3 ? sum<T, X, X, X> : terms == 4 ? sum<T, X, X, X, X> : nullptr;
  });
}

Weighted find_add(Type type, Role b) {
  if (b == Role::input) return find_sum(type, 2);
  return find_for(type, []<class T>(T /*tag*/) -> Weighted { return sum<T, Input<T>, Parameter>; });
}

Weighted find_multiply(Type type, Role b) {
  return find_for(type, [=]<class T>(T /*tag*/) -> Weighted {
    return b == Role::input ? multiply<T, Input<T>> : multiply<T, Parameter>;
  });
}

}  // namespace

extern constinit const ElementwiseKernels elementwise_kernels{.relu = find_relu,
                                                              .relu_backward = find_relu_backward,
                                                              .sum = find_sum,
                                                              .add = find_add,
                                                              .multiply = find_multiply};

}  // namespace tenon::cpu::TENON_TARGET
