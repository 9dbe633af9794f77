#pragma once

#include "support/array.hpp"
#include "tenon/epilogue.hpp"

namespace tenon::reference {

/// An infinite `x` gives the formula's limit.
double activation(double x, const Activation& step);

/// The derivative at `x`, from the textbook's formula.
double activation_slope(double x, const Activation& step);

double binary(double x, Binary::Kind kind, double y);

/// `steps` applied to `x`, which has the output's shape, with no rounding. Their tensors are read where they lie.
///
/// `old_output` is what `Accumulate` reads, already in the type that it names.
test::Array epilogue(test::Array x, const Epilogue& steps, const test::Array& old_output);

}  // namespace tenon::reference
