#pragma once

#include "cpu/dense.hpp"
#include "tenon/detail/norm.hpp"

namespace tenon::cpu {

using detail::Norm;

/// Runs a checked normalisation.
void normalize(const Norm& norm);

// Its two drivers, for an `x` that is not empty: batch and group norm, then layer and RMS norm.
void normalize_channels(const Norm& norm);
void normalize_rows(const Norm& norm);

/// Adds up `parts` runs of `count` terms, which it spoils, and writes or adds the totals to `gradient`, if there is
/// one.
void write_gradient(float* terms, int64_t parts, int64_t count, const View* gradient, bool accumulate);

}  // namespace tenon::cpu
