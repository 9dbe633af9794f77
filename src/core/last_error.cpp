#include "tenon/detail/last_error.hpp"

// A fixed buffer: recording "out of memory" must not allocate.
std::span<char> tenon::detail::last_error() {
  thread_local char text[1024];
  return text;
}
