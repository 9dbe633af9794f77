#pragma once

#include <iosfwd>

#include "tenon/export.hpp"

namespace tenon {

/// Where a tensor's memory is, and so where an operator on it runs.
struct Device {
  enum class Kind { cpu, cuda };

  Kind kind = Kind::cpu;
  int index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int ordinal = 0) { return {Kind::cuda, ordinal}; }

  friend bool operator==(Device, Device) = default;
};

/// Writes "cpu" or "cuda:0".
TENON_API std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace tenon
