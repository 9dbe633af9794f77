#pragma once

#include <cstdint>

#include "tenon/view.hpp"

namespace tenon::detail {

/// The order in which a matrix product reads a `b` of depth x columns fastest, whatever the number of rows:
///
///   b[k, n] = packed[n / block, k / group, n % block, k % group]
///
/// `packed` is dense and row-major. Past the last column, and past the depth, it holds zeros.
struct Packing {
  /// 0 where packing would not pay, as on a GPU.
  std::int64_t block = 0;
  std::int64_t group = 1;
};

TENON_API Packing packing_for(Type type, std::int64_t depth, std::int64_t columns, Device device = {});

}  // namespace tenon::detail
