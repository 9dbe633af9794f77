#include "guarded.hpp"

#include "common/last_error.hpp"

namespace tenon::miopen {
namespace {

miopenStatus_t status_of(std::optional<ErrorKind> kind) {
  if (!kind) return miopenStatusUnknownError;
  switch (*kind) {
    case ErrorKind::unsupported:
      return miopenStatusNotImplemented;
    case ErrorKind::out_of_memory:
      return miopenStatusAllocFailed;
    case ErrorKind::device:
      return miopenStatusInternalError;
    default:
      return miopenStatusBadParm;
  }
}

}  // namespace

miopenStatus_t current_status(const char* function) noexcept {
  bool invalid_value = false;
  try {
    try {
      throw;
    } catch (const Error& error) {
      invalid_value = dynamic_cast<const InvalidValue*>(&error) != nullptr;
      detail::fail(error.kind(), function, error.what());
    }
  } catch (...) {
    const miopenStatus_t status = status_of(compat::record_current_exception());
    return invalid_value ? miopenStatusInvalidValue : status;
  }
}

}  // namespace tenon::miopen
