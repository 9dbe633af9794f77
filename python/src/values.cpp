#include "values.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <string>

namespace tenon::python {
namespace {

// Modules are never unloaded, so these are never released.
Classes imported;

constexpr std::string_view activation_names[] = {"relu", "elu",     "gelu",        "gelu_tanh",    "swish", "hardswish",
                                                 "mish", "sigmoid", "log_sigmoid", "softplus",     "tanh",  "exp",
                                                 "log",  "sqrt",    "square",      "abs",          "round", "linear",
                                                 "clip", "pow",     "erf",         "threshold_pow"};
static_assert(std::size(activation_names) == Activation::threshold_pow + 1);

constexpr std::string_view binary_names[] = {"add",     "subtract",   "multiply", "divide",
                                             "minimum", "maximum",    "equal",    "not_equal",
                                             "less",    "less_equal", "greater",  "greater_equal"};
static_assert(std::size(binary_names) == Binary::greater_equal + 1);

}  // namespace

const Classes& classes() { return imported; }

void import_classes() {
  const nb::module_ options = nb::module_::import_("tenon._options");
  const auto find = [&](const char* name) { return nb::getattr(options, name).release(); };
  imported = {find("Context"), find("Quantization"), find("Activation"), find("Binary"),
              find("Prelu"),   find("Accumulate"),   find("Rnn"),        find("RnnWeights")};
}

int choice_from(nb::handle value, const Argument& argument, std::span<const std::string_view> names) {
  std::string_view given;
  if (!nb::try_cast(value, given)) argument.refuse_class(value, "a string");
  if (const auto found = std::ranges::find(names, given); found != names.end())
    return static_cast<int>(found - names.begin());
  std::string choices;
  for (const std::string_view name : names) choices.append(choices.empty() ? "" : ", ").append(name);
  argument.refuse(PyExc_ValueError, "is ", nb::repr(value).c_str(), ", but must be one of ", choices);
}

Dims dims_from(nb::handle value, const Argument& argument, int count) {
  Dims dims;
  if (value.is_none()) return dims;
  if (PySequence_Check(value.ptr()) != 0) {
    for (const nb::handle item : value) dims.push_back(number_from<std::int64_t>(item, argument));
  } else {
    const auto repeated = number_from<std::int64_t>(value, argument);
    while (dims.size() < count) dims.push_back(repeated);
  }
  return dims;
}

Activation activation_from(nb::handle value, const Argument& argument) {
  if (nb::isinstance<nb::str>(value)) return {enum_from<Activation::Kind>(value, argument, activation_names)};
  if (!nb::isinstance(value, imported.activation)) argument.refuse_class(value, "an Activation or its name");
  Activation function{enum_from<Activation::Kind>(value.attr("kind"), argument, activation_names)};
  if (const nb::object alpha = value.attr("alpha"); !alpha.is_none())
    function.alpha = number_from<float>(alpha, {argument.function, "alpha"});
  function.beta = number_from<float>(value.attr("beta"), {argument.function, "beta"});
  return function;
}

Binary::Kind binary_kind_from(nb::handle value, const Argument& argument) {
  return enum_from<Binary::Kind>(value, argument, binary_names);
}

}  // namespace tenon::python
