#pragma once

// Arguments that hold no arrays.

#include <nanobind/stl/optional.h>

#include <span>
#include <string_view>
#include <type_traits>

#include "arrays.hpp"
#include "tenon/epilogue.hpp"

namespace tenon::python {

/// The classes of tenon/_options.py.
struct Classes {
  nb::handle context, quantization, activation, binary, prelu, accumulate, rnn, rnn_weights;
};

const Classes& classes();

void import_classes();

/// A number, or for a `std::optional` also None.
template <class T>
T number_from(nb::handle value, const Argument& argument) {
  T number{};
  if (!nb::try_cast(value, number)) {
    const bool real = std::is_floating_point_v<T>;
    argument.refuse(PyExc_TypeError, "must be ", real ? "a number" : "an integer that fits its type", ", not ",
                    nb::repr(value).c_str());
  }
  return number;
}

/// The place of the string `value` among `names`.
int choice_from(nb::handle value, const Argument& argument, std::span<const std::string_view> names);

/// The enumerator that `value` names, where `names` has them in their order.
template <class Enum, std::size_t count>
Enum enum_from(nb::handle value, const Argument& argument, const std::string_view (&names)[count]) {
  return static_cast<Enum>(choice_from(value, argument, names));
}

/// A sequence of integers, or one integer that is repeated `count` times. None is empty.
Dims dims_from(nb::handle value, const Argument& argument, int count);

/// An `Activation`, or the name of one.
Activation activation_from(nb::handle value, const Argument& argument);

Binary::Kind binary_kind_from(nb::handle value, const Argument& argument);

}  // namespace tenon::python
