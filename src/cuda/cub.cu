#include "cuda/cub.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/runtime.hpp"

namespace tenon::cuda {
namespace {

/// Calls `algorithm(space, bytes)` once to learn how much temporary space it needs, and again with that space.
template <class Algorithm>
void run(const char* doing, detail::DeviceScratch& scratch, Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), doing);
  check(algorithm(scratch.take<char>(static_cast<std::int64_t>(bytes)), bytes), doing);
}

}  // namespace

Pairs sort_stably(Pairs pairs, std::int64_t count, int bits, detail::DeviceScratch& scratch, const Context& context) {
  auto* const spare = scratch.take<std::uint32_t>(2 * count);
  cub::DoubleBuffer<std::uint32_t> keys(pairs.keys, spare);
  cub::DoubleBuffer<std::uint32_t> values(pairs.values, spare + count);
  run("sorting indices", scratch, [&](void* space, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(space, bytes, keys, values, static_cast<int>(count), 0, bits,
                                           stream_of(context));
  });
  return {keys.Current(), values.Current()};
}

void running_sums(std::int64_t* values, std::int64_t count, detail::DeviceScratch& scratch, const Context& context) {
  run("counting a mask", scratch, [&](void* space, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(space, bytes, values, values, count, stream_of(context));
  });
}

}  // namespace tenon::cuda
