#pragma once

#include <cstdint>
#include <string>

#include "core/function_ref.hpp"
#include "tenon/detail/profile.hpp"

namespace tenon {

/// Whether `tenon run --profile` times the calls. Asking also tells `tenon run` that the program has called.
bool profiling();

/// The row for operator `name` on the shapes that hash to `shapes_key`. Only a new row calls `describe_shapes`.
/// Requires `profiling()`.
detail::ProfileRow* profile_row(const char* name, std::uint64_t shapes_key, FunctionRef<std::string()> describe_shapes);

/// A hash of `key`, followed by `value`.
constexpr std::uint64_t mixed(std::uint64_t key, std::uint64_t value) {
  const std::uint64_t product = (key + value + 1) * 0x9e3779b97f4a7c15;
  return product ^ product >> 32;
}

}  // namespace tenon
