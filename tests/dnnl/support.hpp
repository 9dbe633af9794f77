#pragma once

#include <dnnl.hpp>
#include <memory>

#include "framework/property.hpp"
#include "support/guarded_tensor.hpp"

namespace tenon::test {

using Desc = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using DataType = dnnl::memory::data_type;

const dnnl::engine& cpu_engine();

Desc describe(const Dims& shape, Tag tag, DataType type = DataType::f32);

/// A memory object between guard pages, read and written by the descriptor's definition and not by the library.
class TestMemory {
 public:
  /// All NaN, padding included.
  explicit TestMemory(const Desc& desc);
  TestMemory(const Desc& desc, const Array& values);

  operator const dnnl::memory&() const { return memory_; }

  Array read() const;
  bool padding_is_zero() const;

 private:
  void* element(const Dims& index) const;

  Desc desc_;
  Type type_;
  GuardedTensor storage_;
  dnnl::memory memory_;
};

void execute(const dnnl::primitive& primitive, const std::unordered_map<int, dnnl::memory>& arguments);

/// Whether `call` throws a `dnnl::error` of `status` whose message contains `words`.
testing::AssertionResult fails(const std::function<void()>& call, dnnl_status_t status, std::string_view words);

}  // namespace tenon::test
