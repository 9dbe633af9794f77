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

/// Readies `bytes` of the caller's memory that are all about to be written. It changes none of them.
///
/// Frameworks take each large output fresh from the system, and its page faults then cost more than most operators.
/// Where no page has been touched yet, this asks for huge ones.
void expect_writes(void* first, std::size_t bytes);

}  // namespace tenon
