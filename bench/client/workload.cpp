#include "workload.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <sstream>

namespace bench {
namespace {

using Type = memory::data_type;

#if DNNL_VERSION_MAJOR == 2
memory::dims dims_of(const memory::desc& desc) { return desc.dims(); }
Type type_of(const memory::desc& desc) { return desc.data_type(); }
#else
memory::dims dims_of(const memory::desc& desc) { return desc.get_dims(); }
Type type_of(const memory::desc& desc) { return desc.get_data_type(); }
#endif

int64_t count_of(const memory::desc& desc) {
  const memory::dims dims = dims_of(desc);
  int64_t count = 1;
  for (const int64_t size : dims) count *= size;
  return count;
}

memory wrap(std::vector<float>& values, const memory& like) {
  return {memory::desc(dims_of(like.get_desc()), Type::f32, memory::dims()), engine(), values.data()};
}

memory::desc desc_of(const Operation& operation, int argument) {
  return operation.pd.query_md(dnnl::query::exec_arg_md, argument);
}

void transfer(memory from, memory to, const dnnl::primitive_attr& attr = {}) {
  dnnl::reorder(from, to, attr).execute(stream(), from, to);
  stream().wait();
}

// Every value is exact in the type.
std::vector<float> random_values(const memory::desc& desc, int seed, int int8_bits) {
  const Type type = type_of(desc);
  const float scale = is_int8(type) ? 1.0F : 1.0F / 64;
  const int bits = is_int8(type) ? int8_bits : 7;
  const int low = type == Type::u8 ? 0 : -(1 << (bits - 1));
  std::vector<float> values(count_of(desc));
  std::uint64_t state = seed;
  for (float& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = scale * static_cast<float>(low + static_cast<int>(state >> (64 - bits)));
  }
  return values;
}

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::stream& stream() {
  static dnnl::stream only(engine());
  return only;
}

memory::dims parse_dims(const std::string& text, char separator) {
  memory::dims dims;
  std::istringstream in(text);
  for (std::string size; std::getline(in, size, separator);) dims.push_back(std::stoll(size));
  return dims;
}

Type parse_type(const std::string& text) {
  static const std::map<std::string, Type> types = {{"f32", Type::f32}, {"bf16", Type::bf16}, {"f16", Type::f16},
                                                    {"s32", Type::s32}, {"s8", Type::s8},     {"u8", Type::u8}};
  return types.at(text);
}

bool is_int8(Type type) { return type == Type::s8 || type == Type::u8; }

bool has_option(const Words& words, const char* option) { return std::count(words.begin(), words.end(), option) > 0; }

memory::format_tag plain_tag(std::size_t rank, const std::string& layout) {
  using enum memory::format_tag;
  return (layout == "nhwc" ? std::array{a, ab, acb, acdb, acdeb} : std::array{a, ab, abc, abcd, abcde}).at(rank - 1);
}

int64_t broadcast_position(int64_t position, const memory::dims& whole, const memory::dims& part) {
  int64_t found = 0;
  int64_t stride = 1;
  for (std::size_t axis = whole.size(); axis-- > 0; position /= whole[axis]) {
    if (part[axis] > 1) found += position % whole[axis] * stride;
    stride *= part[axis];
  }
  return found;
}

Bound::Bound(const Workload& workload, int int8_bits) : operation_(workload.create(0)) {
  Values inputs;
  const auto input = [&](const Operation& reader, int id) {
    const memory::desc desc = desc_of(reader, id);
    if (!inputs.contains(id)) {
      inputs[id] = random_values(desc, id, int8_bits);
      if (workload.adjust) workload.adjust(id, inputs[id]);
    }
    memory filled(desc, engine());
    transfer(wrap(inputs[id], filled), filled, is_int8(type_of(desc)) ? workload.quantisation : dnnl::primitive_attr());
    return filled;
  };
  const auto output = [&](int id) { return arguments_[id] = memory(desc_of(operation_, id), engine()); };

  for (const int id : workload.inputs) arguments_[id] = input(operation_, id);
  for (const int id : workload.outputs) {
    const memory result = output(id);
    if (workload.accumulates) std::memset(result.get_data_handle(), 0, result.get_desc().get_size());
  }
  if (const memory::desc workspace = operation_.pd.workspace_desc(); workspace.get_size() > 0)
    arguments_[DNNL_ARG_WORKSPACE] = memory(workspace, engine());
  if (workload.forward && arguments_.contains(DNNL_ARG_WORKSPACE)) {
    const Operation forward = workload.forward();
    std::unordered_map<int, memory> arguments = {{DNNL_ARG_SRC, input(forward, DNNL_ARG_SRC)},
                                                 {DNNL_ARG_DST, memory(forward.pd.dst_desc(), engine())},
                                                 {DNNL_ARG_WORKSPACE, arguments_.at(DNNL_ARG_WORKSPACE)}};
    for (const int id : workload.inputs)
      if (!arguments.contains(id) && desc_of(forward, id).get_size() > 0) arguments[id] = input(forward, id);
    for (const int id : workload.forward_outputs) arguments[id] = output(id);
    forward.primitive.execute(stream(), arguments);
  }
  run();

  constexpr int samples = 48;
  std::mt19937_64 random;
  for (const int id : workload.outputs) {
    const memory::desc desc = desc_of(operation_, id);
    std::vector<float> values(count_of(desc));
    transfer(arguments_[id], wrap(values, arguments_[id]));
    double worst = 0;
    double largest = 0;
    for (int sample = 0; sample < std::min<int64_t>(samples, std::ssize(values)); ++sample) {
      const auto position = static_cast<int64_t>(sample == 0 ? values.size() - 1 : random() % values.size());
      const double expected = workload.expected(inputs, id, position);
      const double error = std::abs(values[position] - expected);
      worst = std::isnan(error) ? INFINITY : std::max(worst, error);
      largest = std::max(largest, std::abs(expected));
    }
    right_ = right_ && worst <= largest * std::max(workload.tolerance, type_of(desc) == Type::f32 ? 1e-3 : 1e-2);
  }
}

void Bound::run() const {
  operation_.primitive.execute(stream(), arguments_);
  stream().wait();
}

int64_t Bound::bytes() const {
  int64_t total = 0;
  for (const auto& [id, argument] : arguments_) total += static_cast<int64_t>(argument.get_desc().get_size());
  return total;
}

}  // namespace bench
