#pragma once

#include "support/array.hpp"

namespace tenon::reference {

/// The value of `type` nearest to `value`, by the rules of `copy`.
double rounded(double value, Type type);
test::Array rounded(test::Array array, Type type);

/// Reads and writes one element in memory.
double decode(const void* element, Type type);
void encode(double value, void* element, Type type);

}  // namespace tenon::reference
