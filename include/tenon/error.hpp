#pragma once

#include <stdexcept>
#include <string>

#include "tenon/export.hpp"

namespace tenon {

enum class ErrorKind {
  invalid_argument,    ///< The call makes no sense. Nothing was written.
  unsupported,         ///< The call makes sense, but Tenon does not offer it. Nothing was written.
  index_out_of_range,  ///< A subscript points outside its axis. Nothing was written.
  out_of_memory,
  device,  ///< The device is absent, or it failed.
};

/// What every failure throws. The message names the operator, the argument and the values.
class TENON_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace tenon
