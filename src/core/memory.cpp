#include "core/memory.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "core/devices.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/tensor.hpp"

namespace tenon {

void FreeHost::operator()(void* memory) const noexcept { ::operator delete (memory, std::align_val_t{cache_line}); }

HostMemory allocate_host(std::size_t bytes) {
  HostMemory memory(::operator new (bytes, std::align_val_t{cache_line}, std::nothrow));
  if (!memory) detail::fail(ErrorKind::out_of_memory, "allocate", "the host has no room for ", bytes, " bytes");
  return memory;
}

void expect_writes(void* first, std::size_t bytes) {
  constexpr std::uintptr_t huge_page = std::uintptr_t{2} << 20;
  const auto start = reinterpret_cast<std::uintptr_t>(first);
  const std::uintptr_t begin = (start + huge_page - 1) & -huge_page;
  const std::uintptr_t end = (start + bytes) & -huge_page;
  if (begin >= end) return;
  unsigned char resident = 1;
  mincore(reinterpret_cast<void*>(end - huge_page), 1, &resident);
  if ((resident & 1) == 0) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
}

Tensor::Tensor(Type type, const Dims& shape, Device device) : view_(nullptr, Layout(type, shape)) {
  const std::size_t bytes = view_.count() * size_of(type);
  const DeviceScope scope(device);
  memory_ = {device.kind == Device::Kind::cpu ? allocate_host(bytes).release() : cuda_backend().allocate(bytes),
             Release{device}};
  view_ = View(memory_.get(), view_, device);
}

void Tensor::Release::operator()(void* memory) const noexcept {
  if (device.kind == Device::Kind::cpu) return FreeHost{}(memory);
  without_throwing([&] {
    const DeviceScope scope(device);
    cuda_backend().free(memory);
  });
}

}  // namespace tenon
