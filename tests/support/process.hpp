#pragma once

// What a call does to the process.

#include <malloc.h>
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <thread>

namespace tenon::test {

inline std::int64_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

/// A call that is shared out starts a team for a new calling thread, which the process' thread count shows.
inline bool starts_threads(const std::function<void()>& call) {
  const auto thread_ids = [] {
    std::set<std::filesystem::path> ids;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) ids.insert(task.path());
    return ids;
  };
  bool started = false;
  std::thread([&] {
    omp_set_num_threads(2);
    const auto before = thread_ids();
    call();
    const auto after = thread_ids();
    started = !std::includes(before.begin(), before.end(), after.begin(), after.end());
  }).join();
  return started;
}

}  // namespace tenon::test
