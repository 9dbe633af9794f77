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

Type type_from(DataType type);

/// Attributes with the post-ops that `append` adds.
dnnl::primitive_attr attributes(const std::function<void(dnnl::post_ops&)>& append);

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

/// Values by argument number.
using Inputs = std::vector<std::pair<int, Array>>;

/// Runs `pd` on `inputs`, each laid out as `pd` chose, and gives the outputs. One that is no input starts as NaN.
std::vector<Array> run(const dnnl::primitive_desc_base& pd, const Inputs& inputs, const std::vector<int>& outputs);

/// How often the calling thread uses `new` in the second of two executions.
int allocations_in_a_repeated_call(const dnnl::primitive& primitive,
                                   const std::unordered_map<int, dnnl::memory>& arguments);

/// Whether `call` throws a `dnnl::error` of `status` whose message contains `words`.
testing::AssertionResult fails(const std::function<void()>& call, dnnl_status_t status, std::string_view words);

}  // namespace tenon::test
