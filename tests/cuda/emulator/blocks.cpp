#include <algorithm>
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <span>
#include <vector>

#include "emulator.hpp"

uint3 threadIdx;
uint3 blockIdx;

namespace emulator {
namespace {

using boost::context::fiber;

constexpr unsigned warp_size = 32;
constexpr std::size_t stack_bytes = 256 << 10;

enum class State { ready, at_barrier, at_shuffle, done };

/// Runs the kernel once for each block, on a stack of its own.
struct Thread {
  fiber self;
  fiber scheduler;
  State state = State::done;
  float offered = 0;
  float shown = 0;  // What it offered in its warp's latest complete shuffle.
};

// Never destroyed: the fibers never return.
auto& pool = *new std::vector<Thread>(1024);
const std::function<void()>* kernel = nullptr;

void wait_as(State state) {
  Thread& thread = pool[threadIdx.x];
  thread.state = state;
  thread.scheduler = std::move(thread.scheduler).resume();
}

void resume(unsigned index) {
  Thread& thread = pool[index];
  if (!thread.self) {
    thread.self =
        fiber(std::allocator_arg, boost::context::fixedsize_stack(stack_bytes), [&](fiber&& scheduler) -> fiber {
          thread.scheduler = std::move(scheduler);
          for (;; wait_as(State::done)) (*kernel)();
        });
  }
  threadIdx.x = index;
  thread.self = std::move(thread.self).resume();
}

/// Makes `threads` ready if all of them are in `state`.
bool release(std::span<Thread> threads, State state) {
  if (!std::all_of(threads.begin(), threads.end(), [&](const Thread& thread) { return thread.state == state; }))
    return false;
  for (Thread& thread : threads) {
    thread.state = State::ready;
    thread.shown = thread.offered;
  }
  return true;
}

void run_block(std::span<Thread> threads, bool backward) {
  for (Thread& thread : threads) thread.state = State::ready;
  for (bool released = true; released;) {
    for (unsigned i = 0; i < threads.size(); ++i) {
      const unsigned index = backward ? threads.size() - 1 - i : i;
      if (threads[index].state == State::ready) resume(index);
    }
    released = release(threads, State::at_barrier);
    for (unsigned first = 0; first < threads.size(); first += warp_size)
      released |= release(threads.subspan(first, warp_size), State::at_shuffle);
  }
  if (!release(threads, State::done)) fault("some threads wait at a barrier or a shuffle that others never reach");
}

}  // namespace

void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& thread) {
  static std::minstd_rand order;
  const auto choice = order() >> 8;
  kernel = &thread;
  for (unsigned i = 0; i < blocks; ++i) {
    blockIdx.x = (choice & 1) != 0 ? blocks - 1 - i : i;
    run_block(std::span(pool).first(threads), (choice & 2) != 0);
  }
}

void fault(const char* why) {
  std::fprintf(stderr, "CUDA emulator: %s\n", why);
  std::abort();
}

}  // namespace emulator

void __syncthreads() { emulator::wait_as(emulator::State::at_barrier); }

float __shfl_down_sync(unsigned mask, float value, unsigned distance) {
  using namespace emulator;
  if (mask != ~0U) fault("only whole warps may shuffle here");
  pool[threadIdx.x].offered = value;
  wait_as(State::at_shuffle);
  return threadIdx.x % warp_size + distance < warp_size ? pool[threadIdx.x + distance].shown : value;
}
