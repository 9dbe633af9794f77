#pragma once

// A machine with a GPU may have no test framework, so a test here is a function that fails by throwing.

#include <cuda_runtime.h>

#include <functional>
#include <string_view>
#include <vector>

#include "support/draw.hpp"
#include "tenon/tenon.hpp"

namespace tenon::test {

struct Case {
  const char* name;
  std::function<void(Draw&)> run;
  int repeats = 1;
};

std::vector<Case> operator_cases();
std::vector<Case> stream_cases();
std::vector<Case> front_door_cases();

void expect(bool holds, std::string_view what);
void expect_success(cudaError_t status);
/// `call` must throw an `Error` of `kind` whose message contains `words`.
void expect_refusal(const std::function<void()>& call, ErrorKind kind, std::string_view words);

Tensor upload(const Array& values, Type type = Type::f32, Device device = Device::cuda());
Array download(const ConstView& tensor, const Context& context = {});

/// A stream that does not keep in step with the default one, so that work on the wrong stream is not waited for.
class LoneStream {
 public:
  LoneStream() { expect_success(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  ~LoneStream() { cudaStreamDestroy(stream_); }
  LoneStream(const LoneStream&) = delete;
  LoneStream& operator=(const LoneStream&) = delete;

  cudaStream_t get() const { return stream_; }
  Context context() const { return {.stream = stream_}; }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace tenon::test
