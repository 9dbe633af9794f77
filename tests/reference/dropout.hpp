#pragma once

#include <array>

#include "support/array.hpp"

namespace tenon::reference {

using Words = std::array<std::uint32_t, 4>;

/// Threefry-4x32 with 13 rounds.
Words threefry(Words counter, const Words& key);

/// 1 where an element is kept, and 0 elsewhere.
test::Array dropout_mask(const Dims& shape, double probability, std::uint64_t seed, std::uint64_t offset);

test::Array masked_dropout(const test::Array& x, const test::Array& mask, double probability);

}  // namespace tenon::reference
