#include "cpu/kernels/elementwise.hpp"

#include "cpu/kernels/copy.hpp"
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

template <Binary::Kind kind, class T, class Second>
void arithmetic(const Tile& tile) {
  map_tile<Output<T>, Input<T>, Second>(tile, [](F32& y, F32 a, F32 b) {
    y = kind == Binary::add ? a + b : kind == Binary::subtract ? a - b : a * b;
  });
}

template <class T, class Second>
TileKernel find_arithmetic(Binary::Kind kind) {
  if (kind == Binary::add) return arithmetic<Binary::add, T, Second>;
  if (kind == Binary::subtract) return arithmetic<Binary::subtract, T, Second>;
  return kind == Binary::multiply ? arithmetic<Binary::multiply, T, Second> : nullptr;
}

TileKernel find_binary(Binary::Kind kind, Type type, Role b) {
  const auto find = [=]<class T>(T /*tag*/) {
    return b == Role::input ? find_arithmetic<T, Input<T>>(kind) : find_arithmetic<T, Parameter>(kind);
  };
  return type == Type::f32 ? find(float{}) : type == Type::bf16 ? find(BFloat16{}) : nullptr;
}

/// The sum of `count` vectors from element `i` on, where `read(first, v)` loads one of a term's.
template <class T, int count, class Read>
TENON_INLINE void add_terms(const DenseSum& sum, int64_t i, F32 (&totals)[count], Read read) {
  TENON_UNROLL
  for (int v = 0; v < count; ++v) totals[v] = splat(-0.0F);
  for (int64_t k = 0; k < sum.term_count; ++k) {
    const T* const first = static_cast<const T*>(sum.terms[k]) + i;
    const F32 weight = splat(sum.weights[k]);
    prefetch_run<count * lanes>(first, prefetch_bytes);
    TENON_UNROLL
    for (int v = 0; v < count; ++v) totals[v] = fma(weight, read(first, v), totals[v]);
  }
}

template <class T>
void dense_sum(const DenseSum& sum, int64_t begin, int64_t end) {
  T* const y = static_cast<T*>(sum.y);
  int64_t i = begin;
  for (; i + block_elements <= end; i += block_elements) {
    prefetch_run<block_elements>(y + i, prefetch_bytes);
    F32 totals[block_vectors];
    if constexpr (std::is_same_v<T, BFloat16>) {
      add_terms<T>(sum, i, totals, [](const T* first, int v) TENON_LAMBDA { return load_of_pairs(first, v); });
      store_pairs(y + i, totals, false);
    } else {
      add_terms<T>(sum, i, totals, [](const T* first, int v) TENON_LAMBDA { return load(first + v * lanes); });
      store_block(y + i, totals);
    }
  }
  for (; i < end; i += lanes) {
    const Part part(min(end - i, lanes));
    F32 total[1];
    add_terms<T>(sum, i, total, [=](const T* first, int /*v*/) TENON_LAMBDA { return load(first, part); });
    store(y + i, total[0], part);
  }
}

ElementwiseKernels::SumKernel find_sum(Type type) {
  if (type == Type::f32) return dense_sum<float>;
  if (type == Type::bf16) return dense_sum<BFloat16>;
  return type == Type::f16 ? dense_sum<Float16> : nullptr;
}

}  // namespace

extern constinit const ElementwiseKernels elementwise_kernels{
    .relu = find_relu, .relu_backward = find_relu_backward, .binary = find_binary, .sum = find_sum};

}  // namespace tenon::cpu::TENON_TARGET
