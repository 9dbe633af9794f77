#pragma once

#include <cstddef>
#include <memory>

namespace tenon {

inline constexpr std::size_t cache_line = 64;

struct FreeHost {
  void operator()(void* memory) const noexcept;
};
using HostMemory = std::unique_ptr<void, FreeHost>;

/// Uninitialised memory that starts a cache line. Throws `out_of_memory`.
HostMemory allocate_host(std::size_t bytes);

}  // namespace tenon
