#pragma once

#include "tenon/context.hpp"
#include "tenon/epilogue.hpp"
#include "tenon/view.hpp"

namespace tenon {

struct CopyOptions {
  Context context = {};
  /// Applied to `src` as f32, for `copy` on the CPU. `dst` is then f32, bf16, f16, i32, i8 or u8.
  Epilogue epilogue = {};
};

/// dst = epilogue(src), between any two layouts and types
///
/// `src` broadcasts to the shape of `dst`. Equal types keep their bits. Otherwise a value is rounded once, to nearest
/// even; into an integer type it saturates, and NaN becomes 0; into `boolean` it becomes `value != 0`.
TENON_API void copy(ConstView src, View dst, const CopyOptions& options = {});

/// `copy`, but one tensor may be on the CPU and the other on a GPU, and it waits until `dst` is complete.
TENON_API void transfer(ConstView src, View dst, const CopyOptions& options = {});

/// dst = value, converted as by `copy`
TENON_API void fill(View dst, double value, const CopyOptions& options = {});

}  // namespace tenon
