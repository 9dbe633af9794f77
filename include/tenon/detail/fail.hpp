#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include "tenon/dims.hpp"
#include "tenon/error.hpp"

namespace tenon::detail {

/// `parts`, streamed one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

/// Throws an error that reads "who: parts...".
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, std::string_view who, const Parts&... parts) {
  throw Error(kind, text(who, ": ", parts...));
}

/// Throws `invalid_argument` unless `holds`. The message is built only then.
template <class... Parts>
[[gnu::always_inline]] inline void require(bool holds, const char* who, const Parts&... parts) {
  if (!holds) fail(ErrorKind::invalid_argument, who, parts...);
}

/// Throws `unsupported` unless `holds`.
template <class... Parts>
[[gnu::always_inline]] inline void require_support(bool holds, const char* who, const Parts&... parts) {
  if (!holds) fail(ErrorKind::unsupported, who, parts...);
}

/// Streams as "(6, -1)": for strides and other lists that are no shape.
struct Listed {
  const Dims& values;

  friend std::ostream& operator<<(std::ostream& out, const Listed& list) {
    out << '(';
    for (int i = 0; i < list.values.size(); ++i) out << (i > 0 ? ", " : "") << list.values[i];
    return out << ')';
  }
};

}  // namespace tenon::detail
