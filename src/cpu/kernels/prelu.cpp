#include "cpu/kernels/prelu.hpp"

#include "cpu/kernels/convert.hpp"
#include "cpu/kernels/map.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

TENON_INLINE F32 times(F32 alpha, F32 x) { return alpha * x; }
TENON_INLINE I32 times(F32 alpha, I32 x) { return saturate<int32_t>(alpha * __builtin_convertvector(x, F32)); }

// Both select on the sign of x: a product with a 0/1 mask would turn an infinity into NaN.

template <class T>
void forward(const Tile& tile) {
  map_tile<Output<T>, Input<T>, Parameter>(
      tile, [](Lanes<T>& y, Lanes<T> x, F32 alpha) { y = select(x > 0, x, times(alpha, x)); });
}

template <class T>
void backward(const Tile& tile) {
  using X = std::conditional_t<std::is_same_v<T, int32_t>, float, T>;
  map_tile<Output<T>, Input<T>, Input<X>, Parameter, Sum>(
      tile, [](Lanes<T>& dx, Lanes<T> dy, F32 x, F32 alpha, F32& dalpha) {
        dx = select(x > 0, dy, times(alpha, dy));
        dalpha = select(x > 0, F32{}, x * __builtin_convertvector(dy, F32));
      });
}

/// `T` if it has kernels of its own, else float.
template <class T>
using Served = std::conditional_t<sizeof(T) <= 4 && !std::is_same_v<T, bool>, T, float>;

TileKernel find_forward(Type type) {
  return with_storage_of(type, []<class T>(T* /*tag*/) { return &forward<Served<T>>; });
}

TileKernel find_backward(Type type) {
  return with_storage_of(type, []<class T>(T* /*tag*/) { return &backward<Served<T>>; });
}

}  // namespace

extern constinit const PreluKernels prelu_kernels{.forward = find_forward, .backward = find_backward};

}  // namespace tenon::cpu::TENON_TARGET
