#pragma once

// Batches of matrix products, as cuBLASLt takes them. A tensor here is [batch..., rows, columns].

#include <optional>

#include "core/loop_plan.hpp"
#include "tenon/context.hpp"
#include "tenon/view.hpp"

namespace tenon::cuda {

/// cuBLASLt chooses its kernel, and with it the order of its sums, by alignment. So every tensor starts at this one.
inline constexpr int matrix_alignment = 16;

/// Matrices whose lines are contiguous and do not overlap, at batch strides that are not negative: all that BLAS can
/// describe.
struct Lines {
  bool are_rows;
  int64_t length;
  int64_t count;
  int64_t pitch;
};
std::optional<Lines> lines_of(const Layout& matrices);

View transposed(const ConstView& matrices);

/// The batch axes alone.
Layout batch_of(const Layout& matrices);

/// c = alpha * a * b + beta * c + bias, summed in f32
///
/// All are aligned and have lines. `a` and `b` have one type, and `c` that type or f32. A `bias` is null, or a dense
/// vector of c's type that is added to each of its lines.
struct BlasProduct {
  ConstView a;
  ConstView b;
  View c;
  float alpha = 1;
  float beta = 0;
  const void* bias = nullptr;
};

/// How many calls of cuBLASLt walk the batch, each along one axis of it, if no axis is too long for a call.
int64_t count_calls(const BlasProduct& product);

/// Returns false, with nothing done, if cuBLASLt has no kernel.
bool multiply(const BlasProduct& product, const Context& context);

}  // namespace tenon::cuda
