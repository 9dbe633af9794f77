#pragma once

#include "call.hpp"

namespace tenon::python {

using namespace nb::literals;

/// Adds a function that returns results. `names` name the parameters of `body`; `out` and `context` follow them.
template <class... Parameters, class... Names>
void define(nb::module_& module, const char* name, void (*body)(Call&, Parameters...), const char* doc,
            const Names&... names) {
  const auto function = [name, body](Parameters... arguments, Object out, Object context) {
    Call call(name, out, context);
    body(call, arguments...);
    return call.finish();
  };
  module.def(name, function, names..., "out"_a = nb::none(), "context"_a = nb::none(), doc);
}

/// Adds a function that changes its arguments, and so has no `out`.
template <class... Parameters, class... Names>
void define_in_place(nb::module_& module, const char* name, void (*body)(Call&, Parameters...), const char* doc,
                     const Names&... names) {
  const auto function = [name, body](Parameters... arguments, Object context) {
    Call call(name, Py_None, context);
    body(call, arguments...);
  };
  module.def(name, function, names..., "context"_a = nb::none(), doc);
}

/// What follows can be given only by name.
inline constexpr nb::kw_only keywords;

/// A parameter that defaults to None.
inline auto optional(const char* name) { return nb::arg(name) = nb::none(); }

/// The parameter `epilogue`, which defaults to no steps.
inline auto steps() { return "epilogue"_a = nb::tuple(); }

void define_products(nb::module_& module);
void define_convolutions(nb::module_& module);
void define_elementwise(nb::module_& module);
void define_gates(nb::module_& module);
void define_losses(nb::module_& module);
void define_movement(nb::module_& module);
void define_norms(nb::module_& module);
void define_reductions(nb::module_& module);
void define_rnns(nb::module_& module);
void define_windows(nb::module_& module);

}  // namespace tenon::python
