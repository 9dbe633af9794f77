#include "tenon/detail/scratch.hpp"

#include <utility>
#include <vector>

#include "core/devices.hpp"
#include "core/math.hpp"
#include "core/memory.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/runtime.hpp"

namespace tenon::detail {

struct ThreadMemory {
  struct Block {
    HostMemory memory;
    std::size_t bytes = 0;
  };

  HostMemory arena;  // Only the pages that a call touches become resident.
  std::size_t arena_used = 0;
  std::vector<Block> blocks;
  std::size_t blocks_used = 0;
};

namespace {

// A plain pointer beside its owner: a destructor that runs after the owner's may still call an operator.
thread_local ThreadMemory* current = nullptr;

struct Owner {
  ~Owner() { delete std::exchange(current, nullptr); }
};

ThreadMemory& thread_memory() {
  if (current == nullptr) {
    thread_local const Owner owner;
    current = new ThreadMemory;
  }
  return *current;
}

}  // namespace

Scratch::Scratch() : memory_(thread_memory()), arena_mark_(memory_.arena_used), block_mark_(memory_.blocks_used) {}

Scratch::~Scratch() {
  memory_.arena_used = arena_mark_;
  memory_.blocks_used = block_mark_;
}

void* Scratch::take_bytes(int64_t count, std::size_t size) {
  int64_t wanted = 0;
  if (__builtin_mul_overflow(count, size, &wanted) || wanted > int64_t{1} << 62) {
    fail(ErrorKind::out_of_memory, "allocate", "the host has no room for ", count, " elements of ", size, " bytes");
  }
  const std::size_t bytes = round_up(wanted, cache_line);

  if (bytes <= arena_bytes - memory_.arena_used) {
    if (!memory_.arena) memory_.arena = allocate_host(arena_bytes);
    memory_.arena_used += bytes;
    return advance(memory_.arena.get(), memory_.arena_used - bytes);
  }

  if (memory_.blocks_used == memory_.blocks.size()) memory_.blocks.emplace_back();
  ThreadMemory::Block& block = memory_.blocks[memory_.blocks_used];
  if (block.bytes < bytes) {
    block = {};
    block = {allocate_host(bytes), bytes};
  }
  ++memory_.blocks_used;
  return block.memory.get();
}

}  // namespace tenon::detail

void tenon::release_memory() {
  delete std::exchange(detail::current, nullptr);
  if (const CudaBackend* cuda = loaded_cuda_backend()) cuda->release_scratch();
}
