#pragma once

#include "core/getitem_problem.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

/// Returns the number of true elements of a mask, and lists the first `capacity` of them in row-major order, each as
/// `first_key` plus its offset in the table over `unit`.
int64_t list_true(const Selector& mask, int64_t first_key, int64_t unit, int64_t capacity, int64_t* keys,
                  const Context& context);

}  // namespace tenon::cpu
