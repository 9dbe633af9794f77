// The calls of the CUDA runtime that the back end and its tests make. One host thread may use them at a time.

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "emulator.hpp"

struct CUgraph_st {
  std::vector<std::function<void()>> nodes;
  std::vector<void*> scratch;
};
struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  bool blocking = true;  // Whether it keeps in step with the default stream.
  std::unique_ptr<CUgraph_st> captured = {};
};

namespace emulator {
namespace {

constexpr int device_count = 2;
constexpr std::size_t memory_bytes = std::size_t{4} << 30;
constexpr std::size_t alignment = 256;

struct Work {
  cudaStream_t stream;  // Null for all that keep in step with the default one.
  std::function<void()> run;
};

struct Mapping {
  char* start;
  std::size_t bytes;
};

struct Gpu {
  int current_device = 0;
  int captures = 0;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  std::vector<Work> queue;
  std::map<const void*, Mapping, std::greater<>> allocations;
};
auto& gpu = *new Gpu;

cudaStream_t order_of(cudaStream_t stream) { return stream == nullptr || stream->blocking ? nullptr : stream; }
CUgraph_st* capture_of(cudaStream_t stream) { return stream != nullptr ? stream->captured.get() : nullptr; }
bool capture_forbids_set_up() { return gpu.captures > 0 && gpu.capture_mode != cudaStreamCaptureModeRelaxed; }

void drain(const std::function<bool(cudaStream_t)>& due) {
  for (Work& work : std::exchange(gpu.queue, {})) due(work.stream) ? work.run() : gpu.queue.push_back(std::move(work));
}

// New memory is NaN, and ends as close to a guard page as its alignment allows.
cudaError_t allocate(void** memory, std::size_t bytes) {
  if (bytes > memory_bytes) return cudaErrorMemoryAllocation;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes + page) / page * page;
  auto* start = static_cast<char*>(mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (start == MAP_FAILED || mprotect(start + page, usable, PROT_READ | PROT_WRITE) != 0)
    return cudaErrorMemoryAllocation;
  std::memset(start + page, 0xff, usable);
  *memory = start + page + (usable - std::max<std::size_t>(bytes, 1)) / alignment * alignment;
  gpu.allocations[*memory] = {start, usable + 2 * page};
  return cudaSuccess;
}

void release(void* memory) {
  const auto found = gpu.allocations.extract(memory);
  if (found.empty()) fault("memory was freed twice, or never allocated");
  munmap(found.mapped().start, found.mapped().bytes);
}

bool is_on_device(const void* address) {
  const auto below = gpu.allocations.lower_bound(address);
  return below != gpu.allocations.end() && address < below->second.start + below->second.bytes;
}

}  // namespace

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (CUgraph_st* graph = capture_of(stream)) {
    graph->nodes.push_back(std::move(work));
  } else {
    gpu.queue.push_back({order_of(stream), std::move(work)});
  }
  return cudaSuccess;
}

}  // namespace emulator

using namespace emulator;

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "an emulated error";
}
cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) { return *count = device_count, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = gpu.current_device, cudaSuccess; }
cudaError_t cudaSetDevice(int device) {
  return device < device_count ? (gpu.current_device = device, cudaSuccess) : cudaErrorInvalidDevice;
}

cudaError_t cudaDeviceSynchronize() {
  if (gpu.captures > 0) return cudaErrorStreamCaptureUnsupported;
  drain([](cudaStream_t /*stream*/) { return true; });
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return capture_forbids_set_up() ? cudaErrorStreamCaptureUnsupported : allocate(memory, bytes);
}

cudaError_t cudaFree(void* memory) {
  const cudaError_t status = cudaDeviceSynchronize();
  if (status == cudaSuccess && memory != nullptr) release(memory);
  return status;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (capture_forbids_set_up()) return cudaErrorStreamCaptureUnsupported;
  *pool = reinterpret_cast<cudaMemPool_t>(std::intptr_t{properties->location.id} + 1);
  return cudaSuccess;
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*what*/, void* /*value*/) {
  return cudaSuccess;
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, size_t /*kept*/) { return cudaSuccess; }

cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  if (capture_of(stream) == nullptr && capture_forbids_set_up()) return cudaErrorStreamCaptureUnsupported;
  if (reinterpret_cast<std::intptr_t>(pool) != gpu.current_device + 1) fault("scratch came from another device's pool");
  const cudaError_t status = allocate(memory, bytes);
  return status == cudaSuccess ? enqueue(stream, [] {}) : status;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  CUgraph_st* graph = capture_of(stream);
  if (graph == nullptr && capture_forbids_set_up()) return cudaErrorStreamCaptureUnsupported;
  if (graph == nullptr) return enqueue(stream, [=] { release(memory); });
  graph->scratch.push_back(memory);
  return enqueue(stream, [] {});
}

// Pageable host memory is read before the call returns.
cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t bytes, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  if (is_on_device(src)) return enqueue(stream, [=] { std::memcpy(dst, src, bytes); });
  const std::vector<char> staged(static_cast<const char*>(src), static_cast<const char*>(src) + bytes);
  return enqueue(stream, [=] { std::copy(staged.begin(), staged.end(), static_cast<char*>(dst)); });
}

cudaError_t cudaMemsetAsync(void* dst, int value, size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(dst, value, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  *stream = new CUstream_st{.blocking = flags != cudaStreamNonBlocking};
  return cudaSuccess;
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (capture_of(stream) != nullptr || capture_forbids_set_up()) return cudaErrorStreamCaptureUnsupported;
  drain([order = order_of(stream)](cudaStream_t queued) { return queued == order; });
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t status = cudaStreamSynchronize(stream);
  delete stream;
  return status;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return std::swap(*mode, gpu.capture_mode), cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  stream->captured = std::make_unique<CUgraph_st>();
  ++gpu.captures;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = stream->captured.release();
  --gpu.captures;
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* /*nodes*/, size_t* count) {
  return *count = graph->nodes.size(), cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* program, cudaGraph_t graph, unsigned long long /*flags*/) {
  *program = new CUgraphExec_st{{graph->nodes, {}}};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t program, cudaStream_t stream) {
  for (const auto& node : program->nodes) enqueue(stream, node);
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t program) { return delete program, cudaSuccess; }

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  for (void* memory : graph->scratch) release(memory);
  return delete graph, cudaSuccess;
}
