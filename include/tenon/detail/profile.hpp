#pragma once

// The memory that `tenon run` shares with every process of its command. They count into it as they go, so nothing is
// lost however they end.

#include <atomic>
#include <cstdint>

namespace tenon::detail {

/// The environment variable that holds the path of the `Profile`.
inline constexpr const char* profile_variable = "TENON_PROFILE_FILE";

/// The calls of one operator on one set of shapes. All zeros is a free row.
struct ProfileRow {
  std::atomic<std::uint64_t> key;
  std::atomic<std::int64_t> calls;
  std::atomic<std::int64_t> nanoseconds;
  /// The part of `nanoseconds` that went on direct convolutions which Winograd's method would have taken.
  std::atomic<std::int64_t> winograd_nanoseconds;
  /// A call adds to one of the two: `flops` if it is a product.
  std::atomic<double> flops;
  std::atomic<double> bytes;
  // Each ends in a zero.
  char name[48];
  char shapes[96];
};

struct Profile {
  /// Changes with the layout, since a program may bring another version of the library.
  static constexpr std::uint64_t current_format = 0x54656e6f6e'000001;

  std::uint64_t format = current_format;
  /// Whether to fill the rows.
  bool timed;
  std::atomic<bool> loaded;
  std::atomic<bool> called;
  /// Hash tables. A network has a few hundred shapes; those that find no room share their operator's row.
  ProfileRow by_shape[4096];
  ProfileRow by_operator[256];
};

}  // namespace tenon::detail
