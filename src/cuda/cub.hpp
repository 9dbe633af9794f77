#pragma once

// What the back end takes from CUB.

#include <cstdint>

#include "tenon/context.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cuda {

struct Pairs {
  std::uint32_t* keys;
  std::uint32_t* values;
};

/// Sorts by the low `bits` of the keys, keeping the order of equal ones. The result is in scratch or in `pairs`.
Pairs sort_stably(Pairs pairs, std::int64_t count, int bits, detail::DeviceScratch& scratch, const Context& context);

/// Replaces each value by the sum of those up to and including it.
void running_sums(std::int64_t* values, std::int64_t count, detail::DeviceScratch& scratch, const Context& context);

}  // namespace tenon::cuda
