#include "core/devices.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::detail {

DeviceScratch::~DeviceScratch() {
  for (void* block : blocks_) {
    without_throwing([&] {
      const DeviceScope scope(device_);
      cuda_backend().return_scratch(block, stream_);
    });
  }
}

void* DeviceScratch::take_bytes(std::int64_t bytes) {
  if (device_.kind == Device::Kind::cpu) return (host_ ? *host_ : host_.emplace()).take<char>(bytes);
  const DeviceScope scope(device_);
  blocks_.reserve(blocks_.size() + 1);
  return blocks_.emplace_back(cuda_backend().take_scratch(max(bytes, 1), stream_));
}

}  // namespace tenon::detail
