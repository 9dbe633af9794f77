#include "guarded.hpp"

#include <cstdio>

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
  std::optional<miopenStatus_t> answer;
  try {
    try {
      throw;
    } catch (const Error& error) {
      if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) answer = refusal->status;
      detail::fail(error.kind(), function, error.what());
    }
  } catch (...) {
    const miopenStatus_t status = status_of(compat::record_current_exception());
    std::fprintf(stderr, "MIOpen Error: %s\n", tenon_last_error());
    return answer.value_or(status);
  }
}

}  // namespace tenon::miopen
