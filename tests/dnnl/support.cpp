#include "dnnl/support.hpp"

#include <map>

#include "reference/convert.hpp"

namespace tenon::test {

Type type_from(DataType type) {
  constexpr Type types[] = {Type::f16, Type::bf16, Type::f32, Type::i32, Type::i8, Type::u8};
  return types[static_cast<int>(type) - 1];
}

dnnl::primitive_attr attributes(const std::function<void(dnnl::post_ops&)>& append) {
  dnnl::post_ops steps;
  append(steps);
  dnnl::primitive_attr attr;
  attr.set_post_ops(steps);
  return attr;
}

const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

Desc describe(const Dims& shape, Tag tag, DataType type) { return {{shape.begin(), shape.end()}, type, tag}; }

TestMemory::TestMemory(const Desc& desc)
    : desc_(desc),
      type_(type_from(desc.data_type())),
      storage_(Layout(Type::u8, {static_cast<int64_t>(desc.get_size())})),
      memory_(desc, cpu_engine(), storage_.view().data()) {}

TestMemory::TestMemory(const Desc& desc, const Array& values) : TestMemory(desc) {
  std::fill_n(storage_.view().data<std::uint8_t>(), desc.get_size(), 0);
  for_each_index(values.shape, [&](const Dims& index) { reference::encode(values[index], element(index), type_); });
}

void* TestMemory::element(const Dims& index) const {
  const dnnl_blocking_desc_t& blocking = desc_.data.format_desc.blocking;
  Dims outer = index;
  int64_t offset = 0;
  int64_t stride = 1;
  for (int i = blocking.inner_nblks - 1; i >= 0; --i) {
    int64_t& position = outer[static_cast<int>(blocking.inner_idxs[i])];
    offset += position % blocking.inner_blks[i] * stride;
    position /= blocking.inner_blks[i];
    stride *= blocking.inner_blks[i];
  }
  for (int axis = 0; axis < index.size(); ++axis) offset += outer[axis] * blocking.strides[axis];
  return storage_.view().data<std::uint8_t>() + offset * size_of(type_);
}

Array TestMemory::read() const {
  Array values(Dims(desc_.data.dims, desc_.data.dims + desc_.data.ndims), 0.0);
  for_each_index(values.shape, [&](const Dims& index) { values[index] = reference::decode(element(index), type_); });
  return values;
}

bool TestMemory::padding_is_zero() const {
  bool zero = true;
  for_each_index({desc_.data.padded_dims, desc_.data.padded_dims + desc_.data.ndims}, [&](const Dims& index) {
    const bool inside = std::equal(index.begin(), index.end(), desc_.data.dims, std::less<>());
    zero = zero && (inside || reference::decode(element(index), type_) == 0);
  });
  return zero;
}

void execute(const dnnl::primitive& primitive, const std::unordered_map<int, dnnl::memory>& arguments) {
  primitive.execute(dnnl::stream(cpu_engine()), arguments);
}

std::vector<Array> run(const dnnl::primitive_desc_base& pd, const Inputs& inputs, const std::vector<int>& outputs) {
  std::map<int, TestMemory> memories;
  for (const auto& [arg, values] : inputs)
    memories.try_emplace(arg, pd.query_md(dnnl::query::exec_arg_md, arg), values);
  for (const int arg : outputs) memories.try_emplace(arg, pd.query_md(dnnl::query::exec_arg_md, arg));
  std::unordered_map<int, dnnl::memory> arguments;
  for (const auto& [arg, memory] : memories) arguments[arg] = memory;
  execute(dnnl::primitive(pd.get()), arguments);
  std::vector<Array> results;
  for (const int arg : outputs) {
    if (!memories.at(arg).padding_is_zero()) throw std::runtime_error("the padding is not zero");
    results.push_back(memories.at(arg).read());
  }
  return results;
}

testing::AssertionResult fails(const std::function<void()>& call, dnnl_status_t status, std::string_view words) {
  try {
    call();
  } catch (const dnnl::error& error) {
    const bool as_expected = error.status == status && std::string_view(error.what()).find(words) != std::string::npos;
    return testing::AssertionResult(as_expected) << "it threw status " << error.status << ", \"" << error.what() << '"';
  }
  return testing::AssertionFailure() << "it threw nothing";
}

}  // namespace tenon::test
