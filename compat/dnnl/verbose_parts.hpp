#pragma once

// The parts of a verbose line that all primitives spell alike.

#include <ostream>
#include <utility>

#include "dnnl/attributes.hpp"

namespace tenon::onednn {

/// Streams as `first` once, and then as `rest`.
struct Separator {
  const char* first;
  const char* rest;

  friend std::ostream& operator<<(std::ostream& out, Separator& s) { return out << std::exchange(s.first, s.rest); }
};

/// A bit for each axis along which `desc` does not broadcast.
int mask_of(const Desc& desc);

/// As in "f32:p:blocked:aBcd8b:f0".
void write_layout(std::ostream& out, const Desc& desc);

/// As in "attr-oscale:2 attr-post-ops:sum+eltwise_relu ".
void write_attributes(std::ostream& out, const dnnl_primitive_attr& attr);

}  // namespace tenon::onednn
