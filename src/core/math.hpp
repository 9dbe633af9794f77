#pragma once

#include <cstdint>

namespace tenon {

using std::int64_t;

// Always inlined, so that per-target code leaves no copy for the linker to pick.

[[gnu::always_inline]] constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

[[gnu::always_inline]] constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

[[gnu::always_inline]] constexpr int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
[[gnu::always_inline]] constexpr int64_t max(int64_t a, int64_t b) { return a < b ? b : a; }

/// `pointer` moved by `bytes`.
[[gnu::always_inline]] inline void* advance(void* pointer, int64_t bytes) {
  return static_cast<char*>(pointer) + bytes;
}
[[gnu::always_inline]] inline const void* advance(const void* pointer, int64_t bytes) {
  return static_cast<const char*>(pointer) + bytes;
}

}  // namespace tenon
