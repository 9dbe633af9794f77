#include "support/harness.hpp"

#include <omp.h>

#include <deque>
#include <stdexcept>

#include "support/guarded_tensor.hpp"
#include "tenon/detail/fail.hpp"
#include "tenon/detail/testing.hpp"

namespace tenon::test {
namespace {

struct Run {
  int threads;
  Edge edge;
};
constexpr Run runs[] = {{1, Edge::end}, {3, Edge::start}, {7, Edge::end}};

TestDevice cpu;
TestDevice* current_device = &cpu;

Views placed(const std::deque<GuardedTensor>& tensors) {
  Views views;
  for (const GuardedTensor& tensor : tensors) views.push_back(current_device->place(tensor.view()));
  return views;
}

using Bytes = std::vector<std::vector<std::byte>>;

Bytes bytes_of(const std::deque<GuardedTensor>& tensors) {
  Bytes bytes;
  for (const GuardedTensor& tensor : tensors) bytes.push_back(tensor.bytes());
  return bytes;
}

[[noreturn]] void report(std::string_view fault, const Run& run, const Views& in, const Views& out) {
  std::string message = detail::text(fault, " on ", run.threads, " threads, with");
  for (const Views* views : {&in, &out}) {
    for (const View& view : *views)
      message += detail::text(' ', view.type(), ':', view.shape(), detail::Listed{view.strides()});
  }
  throw std::runtime_error(message);
}

}  // namespace

TestDevice& test_device() { return *current_device; }
void set_test_device(TestDevice& device) { current_device = &device; }
bool testing_the_cpu() { return current_device == &cpu; }

ThreadScope::ThreadScope(int threads) : saved_(omp_get_max_threads()) {
  omp_set_num_threads(threads);
  detail::force_threading(true);
}

ThreadScope::~ThreadScope() {
  detail::force_threading(false);
  omp_set_num_threads(saved_);
}

std::vector<Array> run_checked(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                               const std::function<void(const Views&, const Views&)>& call) {
  std::vector<Array> results;
  std::optional<Bytes> first_bits;
  for (const Run& run : runs) {
    std::deque<GuardedTensor> read;
    std::deque<GuardedTensor> written;
    for (const Input& input : inputs) read.emplace_back(input.layout, input.values, run.edge);
    for (const Output& output : outputs) {
      written.emplace_back(output.layout, run.edge);
      if (output.initial) written.back().assign(*output.initial);
    }
    const Views in = placed(read);
    const Views out = placed(written);
    const Bytes input_bits = bytes_of(read);

    const ThreadScope scope(run.threads);
    call(in, out);
    current_device->finish();

    if (bytes_of(read) != input_bits) report("an input changed", run, in, out);
    for (const GuardedTensor& tensor : written) {
      if (!tensor.gaps_intact()) report("a gap was written", run, in, out);
      if (!first_bits) results.push_back(tensor.read());
    }
    if (!first_bits) first_bits = bytes_of(written);
    if (bytes_of(written) != *first_bits) report("the result's bits changed", run, in, out);
  }
  return results;
}

}  // namespace tenon::test
