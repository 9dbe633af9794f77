// Replaces the program's operator new with one that counts.

#include <cstdlib>
#include <new>

#include "dnnl/support.hpp"

namespace {
thread_local int allocations = 0;
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(std::max<std::size_t>(bytes, 1));
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

int tenon::test::allocations_in_a_repeated_call(const dnnl::primitive& primitive,
                                                const std::unordered_map<int, dnnl::memory>& arguments) {
  // Through the C API, since the C++ wrapper allocates this list.
  std::vector<dnnl_exec_arg_t> list;
  list.reserve(arguments.size());
  for (const auto& [arg, memory] : arguments) list.push_back({arg, memory.get()});
  const int at_first = allocations;
  dnnl_stream_t created = nullptr;
  dnnl_stream_create(&created, cpu_engine().get(), dnnl_stream_default_flags);
  EXPECT_GT(allocations, at_first) << "the library's allocations are not counted";
  const dnnl::stream stream(created);
  const auto call = [&] {
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive.get(), stream.get(), static_cast<int>(list.size()), list.data()),
        "the call failed");
  };
  call();
  const int before = allocations;
  call();
  return allocations - before;
}
