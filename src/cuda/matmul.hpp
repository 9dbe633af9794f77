#pragma once

// The matrix product, as cuBLASLt takes it.

#include <optional>

#include "core/math.hpp"
#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cuda {

/// cuBLASLt chooses its kernel, and with it the order of its sums, by alignment. So it is only ever shown this one.
inline constexpr int matrix_alignment = 16;

/// A matrix whose lines are contiguous and do not overlap: all that BLAS can describe.
struct Lines {
  bool are_rows;
  int64_t pitch;
};
std::optional<Lines> lines_of(const Layout& matrix);

View transposed(const ConstView& matrix);

/// c = a * b + (accumulate ? c : 0) + bias, summed in f32. Returns false, with nothing done, if cuBLASLt has no kernel.
///
/// All are aligned and have lines. `a` and `b` have one type, and `c` that type or f32. A `bias` is null, or a dense
/// vector of c's type along its rows, which must then be its lines.
bool multiply(const ConstView& a, const ConstView& b, const View& c, const void* bias, bool accumulate,
              const Context& context);

}  // namespace tenon::cuda
