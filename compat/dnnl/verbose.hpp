#pragma once

// oneDNN's verbose mode.

#include <atomic>
#include <chrono>

#include "dnnl/operation.hpp"

namespace tenon::onednn {

/// What a line reports. The value is the least level that shows it.
enum class Event { execution = 1, creation = 2 };

inline constexpr int unread_level = -1;
[[gnu::visibility("hidden")]] inline constinit std::atomic<int> verbose_level = unread_level;

/// Takes the level from the environment, unless it has been set.
void read_verbose_level();

// Inline, since every execution asks.
inline bool is_reported(Event event) {
  if (verbose_level == unread_level) read_verbose_level();
  return verbose_level >= static_cast<int>(event);
}

/// Times an event from its own construction on.
class Report {
 public:
  explicit Report(Event event) : event_(event) {}

  /// Writes the line to the standard output, after the header if it is the first.
  void print(const Operation& operation) const;

 private:
  Event event_;
  std::chrono::system_clock::time_point date_ = std::chrono::system_clock::now();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Writes the fields of a line that describe `operation`, from its engine to its problem.
void write_verbose_fields(std::ostream& out, const Operation& operation);

}  // namespace tenon::onednn
