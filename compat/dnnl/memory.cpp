#include "dnnl/memory.hpp"

#include <algorithm>
#include <memory>

#include "dnnl/buffer.hpp"
#include "tenon/copy.hpp"

namespace tenon::onednn {
namespace {

std::unique_ptr<dnnl_memory> create_memory(const Desc& desc, dnnl_engine& engine, void* handle) {
  validate(desc, "desc");
  require(is_zero(desc) || !is_any(desc), "desc", "its format is any; ask the primitive descriptor what it chose");
  require(!has_runtime_values(desc), "desc", "a memory object needs actual sizes and strides");
  const int64_t bytes = std::max<int64_t>(extent_in_bytes(desc), dnnl_memory_desc_get_size(&desc));
  std::unique_ptr<dnnl_memory> memory(new dnnl_memory{desc, &engine, handle, bytes});
  if (handle == DNNL_MEMORY_ALLOCATE) {
    memory->handle = bytes == 0 ? nullptr : memory->owned.emplace(Type::u8, Dims{bytes}, engine.device).view().data();
    zero_padding({&desc, memory->handle, engine.device}, {});
  }
  return memory;
}

bool maps_in_place(const dnnl_memory& memory) {
  return memory.engine->device == Device::cpu() || memory.handle == nullptr || memory.bytes == 0;
}

Buffer buffer_of(const dnnl_memory& memory) { return {&memory.desc, memory.handle, memory.engine->device}; }

// Both use the default stream, which waits for the work on every other stream of this library.
void* map(const dnnl_memory& memory) {
  if (maps_in_place(memory)) return memory.handle;
  Tensor mapping(Type::u8, {memory.bytes});
  const Layout bytes(Type::u8, {extent_in_bytes(memory.desc)});
  transfer({memory.handle, bytes, memory.engine->device}, {mapping.view().data(), bytes});
  return memory.mappings.emplace_back(std::move(mapping)).view().data();
}

void unmap(const dnnl_memory& memory, void* mapped) {
  if (maps_in_place(memory)) return;
  const auto mapping = std::find_if(memory.mappings.begin(), memory.mappings.end(),
                                    [&](Tensor& tensor) { return tensor.view().data() == mapped; });
  require(mapping != memory.mappings.end(), "mapped", mapped, " is no mapping of this memory object");
  // Element by element: the gaps of a sub-memory are someone else's, and may have changed since.
  copy({&memory.desc, mapped, Device::cpu()}, buffer_of(memory), {});
  memory.mappings.erase(mapping);
}

}  // namespace

extern "C" {

dnnl_status_t dnnl_memory_create(dnnl_memory_t* memory, const Desc* desc, dnnl_engine_t engine, void* handle) {
  return guarded([&] {
    dnnl_memory_t& result = required(memory, "memory");
    result = create_memory(desc != nullptr ? *desc : zero_desc, required(engine, "engine"), handle).release();
  });
}

dnnl_status_t dnnl_memory_get_memory_desc(const_dnnl_memory_t memory, const Desc** desc) {
  return guarded([&] { required(desc, "desc") = &required(memory, "memory").desc; });
}

dnnl_status_t dnnl_memory_get_engine(const_dnnl_memory_t memory, dnnl_engine_t* engine) {
  return guarded([&] { required(engine, "engine") = required(memory, "memory").engine; });
}

dnnl_status_t dnnl_memory_get_data_handle(const_dnnl_memory_t memory, void** handle) {
  return guarded([&] { required(handle, "handle") = memory != nullptr ? memory->handle : nullptr; });
}

// A buffer that the object allocated stays alive: clients swap handles and swap back.
dnnl_status_t dnnl_memory_set_data_handle(dnnl_memory_t memory, void* handle) {
  return guarded([&] {
    require(handle != DNNL_MEMORY_ALLOCATE, "handle", "only a new memory object can allocate");
    required(memory, "memory").handle = handle;
  });
}

dnnl_status_t dnnl_memory_set_data_handle_v2(dnnl_memory_t memory, void* handle, dnnl_stream_t /*stream*/) {
  return dnnl_memory_set_data_handle(memory, handle);
}

dnnl_status_t dnnl_memory_map_data(const_dnnl_memory_t memory, void** mapped) {
  return guarded([&] {
    void*& result = required(mapped, "mapped");
    result = map(required(memory, "memory"));
  });
}

dnnl_status_t dnnl_memory_unmap_data(const_dnnl_memory_t memory, void* mapped) {
  return guarded([&] { unmap(required(memory, "memory"), mapped); });
}

dnnl_status_t dnnl_memory_destroy(dnnl_memory_t memory) { return destroy(memory); }

}  // extern "C"
}  // namespace tenon::onednn
