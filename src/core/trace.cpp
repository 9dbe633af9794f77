#include "tenon/detail/trace.hpp"

#include <cstdio>
#include <cstdlib>

namespace tenon::detail {

bool tracing() {
  static const bool on = [] {
    const char* value = std::getenv("TENON_VERBOSE");
    return value != nullptr && *value != '\0' && std::string_view(value) != "0";
  }();
  return on;
}

void trace(std::string_view line) { std::fprintf(stderr, "tenon: %.*s\n", static_cast<int>(line.size()), line.data()); }

}  // namespace tenon::detail
