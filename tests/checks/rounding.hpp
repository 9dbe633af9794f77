#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "reference/convert.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon::test {

/// Throws unless each element of `actual` is what `type` makes of a value that differs from `expected` by at most
/// `share` of it, plus `slack`. That fails a result that was rounded twice.
inline void require_rounded(std::string_view name, const Array& actual, const Array& expected, Type type, double share,
                            double slack = 0) {
  if (actual.values.size() != expected.values.size()) throw std::runtime_error(detail::text(name, ": wrong size"));
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    const double found = actual.values[i];
    const double wanted = expected.values[i];
    const double error = std::isfinite(wanted) ? share * std::abs(wanted) + slack : 0;
    const bool near =
        reference::rounded(wanted - error, type) <= found && found <= reference::rounded(wanted + error, type);
    if (near || (std::isnan(wanted) && std::isnan(found))) continue;
    throw std::runtime_error(
        detail::text(name, ": element ", i, " of ", type, ' ', expected.shape, " is ", found, ", not ", wanted));
  }
}

}  // namespace tenon::test
