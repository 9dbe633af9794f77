#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tenon/context.hpp"
#include "tenon/device.hpp"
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

/// Scratch on any device. On a GPU it is ordered by the context's stream: work queued there within this object's scope
/// may use it, and need not have finished when the scope ends. It is then aligned to 256 bytes.
class TENON_API DeviceScratch {
 public:
  DeviceScratch(Device device, const Context& context) : device_(device), stream_(context.stream) {}
  ~DeviceScratch();
  DeviceScratch(const DeviceScratch&) = delete;
  DeviceScratch& operator=(const DeviceScratch&) = delete;

  template <class T>
  T* take(std::int64_t count) {
    return static_cast<T*>(take_bytes(count * std::int64_t{sizeof(T)}));
  }

 private:
  void* take_bytes(std::int64_t bytes);

  Device device_;
  void* stream_;
  std::optional<Scratch> host_;
  std::vector<void*> blocks_;
};

}  // namespace tenon::detail
