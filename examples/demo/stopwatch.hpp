#pragma once

#include <algorithm>
#include <chrono>
#include <string_view>
#include <vector>

namespace demo {

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Adds up time by name.
struct Stopwatch {
  struct Total {
    std::string_view name;
    double seconds = 0;
  };

  template <class Work>
  void time(std::string_view name, Work work) {
    const double start = seconds_now();
    work();
    auto total = std::find_if(totals.begin(), totals.end(), [&](const Total& known) { return known.name == name; });
    if (total == totals.end()) total = totals.insert(total, {name});
    total->seconds += seconds_now() - start;
  }

  std::vector<Total> totals;
};

}  // namespace demo
