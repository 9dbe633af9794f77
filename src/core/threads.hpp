#pragma once

#include "core/function_ref.hpp"
#include "core/math.hpp"
#include "tenon/context.hpp"

namespace tenon {

/// How many threads should share work that takes one thread roughly `nanoseconds`.
///
/// It is 1 for small work, inside a parallel region, and in a child forked from a process that had threads.
/// The answer may choose who computes a sum, but never the order of its terms.
int threads_for(const Context& context, int64_t nanoseconds);

/// A rough time to move `bytes` through the cache, for `threads_for`.
constexpr int64_t nanoseconds_to_move(int64_t bytes) { return bytes / 32; }

/// Cuts [0, count) into at most `threads` even ranges, and calls `body(begin, end)` on each, from a thread of its own.
///
/// No range is empty. Workers take on the caller's rounding and subnormal modes, and their exceptions reach the caller.
void parallel_for(int threads, int64_t count, FunctionRef<void(int64_t, int64_t)> body);

}  // namespace tenon
