#include "cpu/kernels/tile.hpp"

#include "cpu/simd/simd.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// Adding the far half of the rows onto the near half fills whole vectors however short a row is.
void fold(float* values, int64_t rows, int64_t columns) {
  for (; rows > 1; rows -= rows / 2) {
    const float* far = values + (rows - rows / 2) * columns;
    for_each_vector(rows / 2 * columns, [&](int64_t i, auto extent) {
      store(values + i, load(values + i, extent) + load(far + i, extent), extent);
    });
  }
}

}  // namespace

extern constinit const TileKernels tile_kernels{.fold = fold};

}  // namespace tenon::cpu::TENON_TARGET
