#include "core/team.hpp"

#include <omp.h>

#include <atomic>
#include <thread>

#include "core/memory.hpp"
#include "core/threads.hpp"

namespace tenon {

struct Member::Meeting {
  alignas(cache_line) std::atomic<int64_t> arrivals = 0;
  std::atomic<bool> failed = false;
};

namespace {

// A few microseconds. A member that is later than that may be waiting for this very core.
constexpr int spins_before_yielding = 8192;

/// Ends a member that waits for one that has thrown.
struct Abandoned {};

}  // namespace

void Member::wait() const {
  if (team_size_ == 1) return;
  const int64_t all = round_up(meeting_->arrivals.fetch_add(1, std::memory_order_acq_rel) + 1, team_size_);
  for (int64_t spins = 0; meeting_->arrivals.load(std::memory_order_acquire) < all; ++spins) {
    if (spins < spins_before_yielding) continue;
    if (meeting_->failed) throw Abandoned();
    std::this_thread::yield();
  }
}

void run_team(int threads, FunctionRef<void(const Member&)> body) {
  if (threads <= 1) return body({nullptr, 0, 1});
  Member::Meeting meeting;
  parallel_for(threads, threads, [&](int64_t /*begin*/, int64_t /*end*/) {
    try {
      // OpenMP may grant fewer threads than it was asked for.
      body({&meeting, omp_get_thread_num(), static_cast<int>(min(threads, omp_get_num_threads()))});
    } catch (...) {
      if (!meeting.failed.exchange(true)) throw;
    }
  });
}

}  // namespace tenon
