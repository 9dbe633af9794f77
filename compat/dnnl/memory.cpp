#include "dnnl/memory.hpp"

#include <memory>

#include "dnnl/buffer.hpp"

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
  return guarded([&] { required(mapped, "mapped") = required(memory, "memory").handle; });
}

dnnl_status_t dnnl_memory_unmap_data(const_dnnl_memory_t memory, void* /*mapped*/) {
  return guarded([&] { required(memory, "memory"); });
}

dnnl_status_t dnnl_memory_destroy(dnnl_memory_t memory) { return destroy(memory); }

}  // extern "C"
}  // namespace tenon::onednn
