#pragma once

#include <cstddef>
#include <cstdint>

#include "tenon/export.hpp"

namespace tenon::detail {

/// Temporary memory of the calling thread, handed back when this object's scope ends and reused by the next call.
///
/// Requests come from a fixed arena while they fit, and beyond it from blocks that grow to the largest need seen.
/// Of the objects alive on a thread, only the newest may take.
class TENON_API Scratch {
 public:
  static constexpr std::size_t arena_bytes = std::size_t{6} << 20;

  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// `count` uninitialised elements that start a cache line.
  template <class T>
  T* take(std::int64_t count) {
    return static_cast<T*>(take_bytes(count, sizeof(T)));
  }

 private:
  void* take_bytes(std::int64_t count, std::size_t size);

  struct ThreadMemory& memory_;
  std::size_t arena_mark_;
  std::size_t block_mark_;
};

}  // namespace tenon::detail
