#include "core/threads.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#include <atomic>
#include <cfenv>
#include <exception>

#include "tenon/detail/testing.hpp"
#include "tenon/detail/threads.hpp"

namespace tenon {
namespace {

// Starting and joining a team costs three or four microseconds, which each member's share must outweigh.
constexpr int64_t least_nanoseconds_per_thread = 4500;

std::atomic<bool> threading_forced = false;

// libgomp's pool does not survive a fork, and a parallel region in the child would wait for it forever.
std::atomic<bool> parent_has_threads = false;
std::atomic<bool> pool_lost = false;
[[maybe_unused]] const int fork_handlers = pthread_atfork([] { parent_has_threads = __libc_single_threaded == 0; },
                                                          nullptr, [] { pool_lost = pool_lost || parent_has_threads; });

class FloatModeScope {
 public:
  explicit FloatModeScope(const femode_t& mode) {
    fegetmode(&saved_);
    fesetmode(&mode);
  }
  ~FloatModeScope() { fesetmode(&saved_); }

 private:
  femode_t saved_;
};

}  // namespace

void detail::force_threading(bool on) { threading_forced = on; }

int threads_for(const Context& context, int64_t nanoseconds) {
  int64_t threads = threading_forced ? INT32_MAX : nanoseconds / least_nanoseconds_per_thread;
  if (context.max_threads > 0) threads = min(threads, context.max_threads);
  if (threads <= 1 || pool_lost || omp_in_parallel() != 0) return 1;
  return static_cast<int>(min(threads, omp_get_max_threads()));
}

int detail::max_threads() { return threads_for({}, INT64_MAX); }

void parallel_for(int threads, int64_t count, FunctionRef<void(int64_t, int64_t)> body) {
  if (count <= 0) return;
  if (threads <= 1 || count == 1) return body(0, count);

  femode_t mode;
  fegetmode(&mode);
  std::exception_ptr failure;
  // The team is always the full one, and spare members idle: libgomp ends and restarts threads when its size changes.
#pragma omp parallel
  {
    const int64_t shares = min(min(threads, omp_get_num_threads()), count);
    const int64_t share = omp_get_thread_num();
    const auto start_of = [&](int64_t i) { return count / shares * i + min(i, count % shares); };
    if (share < shares) {
      try {
        const FloatModeScope scope(mode);
        body(start_of(share), start_of(share + 1));
      } catch (...) {
#pragma omp critical(tenon_failure)
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tenon
