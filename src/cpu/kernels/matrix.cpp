#include "cpu/kernels/matrix.hpp"

#include "cpu/kernels/matrix_dot.hpp"
#include "cpu/kernels/matrix_pack.hpp"
#include "cpu/kernels/matrix_tile.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

/// Calls `visit` with `value`, which is in [1, most], as a compile-time constant.
template <int most, class Visit>
TENON_INLINE auto with_constant(int64_t value, Visit visit) {
  if constexpr (most > 1) {
    if (value < most) return with_constant<most - 1>(value, visit);
  }
  return visit(std::integral_constant<int, most>{});
}

// Only the large tiles, which do nearly all the work, are worth a kernel for each kind of access.
MatrixKernels::Kernel find_tile(int64_t rows, int64_t columns, TileAccess access) {
  return with_constant<tile_rows>(rows, [&]<int height>(std::integral_constant<int, height>) {
    return with_constant<tile_vectors>(divide_up(columns, lanes), [&]<int width>(std::integral_constant<int, width>) {
      if constexpr (2 * height > tile_rows && width == tile_vectors) {
        if (access == TileAccess::dense) return &multiply_tiles<height, width, TileAccess::dense>;
        if (access == TileAccess::packing) return &multiply_tiles<height, width, TileAccess::packing>;
      }
      return &multiply_tiles<height, width, TileAccess::strided>;
    });
  });
}

MatrixKernels::Kernel find_dot(int64_t columns) {
  return with_constant<dot_columns>(columns, [](auto width) { return &multiply_dots<width.value>; });
}

}  // namespace

extern constinit const MatrixKernels matrix_kernels{
    .lanes = lanes,
    .tile = {tile_rows, panel_columns, tile_turn},
    .find_tile = find_tile,
    .dot = {dot_rows, dot_columns, dot_turn},
    .find_dot = find_dot,
    .pack = pack,
    .unpack = unpack,
};

}  // namespace tenon::cpu::TENON_TARGET
