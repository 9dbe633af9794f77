#include "cpu/kernels/glu.hpp"

#include "cpu/kernels/map.hpp"
#include "cpu/simd/derivative.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

template <class T>
void forward(const Tile& tile) {
  map_tile<Output<T>, Input<T>, Input<T>>(tile, [](F32& y, F32 a, F32 b) TENON_LAMBDA { y = a * sigmoid(b); });
}

template <class T>
void backward(const Tile& tile) {
  map_tile<Output<T>, Output<T>, Input<T>, Input<T>, Input<T>>(tile,
                                                               [](F32& da, F32& db, F32 a, F32 b, F32 dy) TENON_LAMBDA {
                                                                 const Gate gate = sigmoid_gate(b);
                                                                 da = dy * gate.value;
                                                                 db = dy * a * gate.slope;
                                                               });
}

TileKernel find_forward(Type type) {
  return type == Type::bf16 ? forward<BFloat16> : type == Type::f16 ? forward<Float16> : forward<float>;
}
TileKernel find_backward(Type type) {
  return type == Type::bf16 ? backward<BFloat16> : type == Type::f16 ? backward<Float16> : backward<float>;
}

}  // namespace

extern constinit const GluKernels glu_kernels{.forward = find_forward, .backward = find_backward};

}  // namespace tenon::cpu::TENON_TARGET
