#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace demo {

using std::int64_t;

/// A file's bytes, with the positions to learn from and those held back for testing.
struct Text {
  /// Throws if the file is missing, unreadable, too short or too long.
  Text(const std::string& path, int64_t context);

  /// The loss on the held-back bytes of a model that knows only how often each byte occurs, in bits per byte.
  double frequency_baseline() const;

  std::string bytes;
  std::vector<std::int32_t> training;
  std::vector<std::int32_t> held_back;
};

/// `bytes` with a '?' for each that is not part of a printable UTF-8 character, a tab or a line break.
std::string printable(const std::string& bytes);

}  // namespace demo
