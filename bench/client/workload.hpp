#pragma once

#include <cstdint>
#include <dnnl.hpp>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

namespace bench {

using dnnl::memory;
using std::int64_t;
using Words = std::vector<std::string>;

const dnnl::engine& engine();
dnnl::stream& stream();

memory::dims parse_dims(const std::string& text, char separator = 'x');
memory::data_type parse_type(const std::string& text);
bool is_int8(memory::data_type type);
bool has_option(const Words& words, const char* option);
/// "nchw" is row-major at any rank; "nhwc" puts axis 1 last.
memory::format_tag plain_tag(std::size_t rank, const std::string& layout);
/// Which element of a tensor of `part` is broadcast to `position` in one of `whole`. Both count in row-major order.
int64_t broadcast_position(int64_t position, const memory::dims& whole, const memory::dims& part);

struct Operation {
  dnnl::primitive primitive;
  dnnl::primitive_desc_base pd;
};

template <class Primitive>
Operation instantiate(const typename Primitive::primitive_desc& pd) {
  return {Primitive(pd), pd};
}

/// Each argument's values as row-major floats.
using Values = std::unordered_map<int, std::vector<float>>;

/// One line of a case list.
struct Workload {
  /// Describes and creates the primitive, with `extra` added to the batch to make a new shape.
  std::function<Operation(int64_t extra)> create;
  std::vector<int> inputs;
  std::vector<int> outputs;
  /// What element `position` of the output `argument` should be.
  std::function<double(const Values& inputs, int argument, int64_t position)> expected;
  /// Zero where memory is the limit.
  double multiply_adds = 0;
  memory::data_type multiplied = memory::data_type::f32;
  /// For a backward pass that reads a workspace: what runs once to write it, on a src and the inputs that it shares.
  std::function<Operation()> forward = {};
  /// The other outputs of `forward` that the backward pass reads.
  std::vector<int> forward_outputs = {};
  /// Changes an input's random values before they are used.
  std::function<void(int argument, std::vector<float>& values)> adjust = {};
  /// For the reorders that make 8-bit inputs of those values.
  dnnl::primitive_attr quantisation = {};
  /// The error allowed, as a share of the largest value, where that is more than an output's type explains.
  double tolerance = 0;
  /// Whether the operation adds to its outputs, which then start as 0.
  bool accumulates = false;
};

Workload binary(const Words& words);
Workload concat(const Words& words);
Workload convolution(const Words& words);
Workload eltwise(const Words& words);
Workload sum(const Words& words);
Workload inner_product(const Words& words);
Workload lrn(const Words& words);
Workload matmul(const Words& words);
Workload pooling(const Words& words);
Workload norm(const Words& words);
Workload prelu(const Words& words);
Workload reduce(const Words& words);
Workload reorder(const Words& words);
Workload rnn(const Words& words);
Workload shuffle(const Words& words);
Workload resampling(const Words& words);
Workload softmax(const Words& words);

/// An operation bound to random data.
class Bound {
 public:
  /// 8-bit inputs span `int8_bits` bits.
  Bound(const Workload& workload, int int8_bits);

  void run() const;
  /// Whether a sample of each output is what the workload expects.
  bool is_right() const { return right_; }
  int64_t bytes() const;

 private:
  Operation operation_;
  std::unordered_map<int, memory> arguments_;
  bool right_ = true;
};

/// Work that only does `multiply_adds` exact multiply-adds of `type`, by the best instructions allowed, on all threads.
std::function<void()> arithmetic_limit(double multiply_adds, memory::data_type type);
/// A plain copy, on all threads, that reads and writes `bytes` in total.
std::function<void()> memory_limit(int64_t bytes);

}  // namespace bench
