// Fuzzes libdnnl.so.2 through its C API: descriptors, attributes, queries and execution.

#include "fuzz/dnnl/trial.hpp"

namespace tenon::fuzz {
namespace {

struct Family {
  const char* name;
  void (*run)(Trial&);
  Tally tally = {};
};

Family families[] = {
    {"binary", try_binary},
    {"concat", try_concat},
    {"convolution", try_convolution},
    {"eltwise", try_eltwise},
    {"gemm", try_gemm},
    {"inner product", try_inner_product},
    {"lrn", try_lrn},
    {"matmul", try_matmul},
    {"normalization", try_normalization},
    {"pooling", try_pooling},
    {"prelu", try_prelu},
    {"reduction", try_reduction},
    {"reorder", try_reorder},
    {"resampling", try_resampling},
    {"rnn", try_rnn},
    {"shuffle", try_shuffle},
    {"softmax", try_softmax},
    {"sum", try_sum},
};

void report() {
  for (const auto& [name, run, tally] : families) {
    std::fprintf(stderr, "%-14s %9ld drawn %9ld accepted %9ld executed\n", name, tally.drawn, tally.accepted,
                 tally.executed);
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  expect(std::freopen("/dev/null", "w", stdout) != nullptr, "verbose mode's lines can be discarded");
  return std::atexit(report);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Trial trial({data, size});
  Family& family = families[trial.integer(0, std::size(families) - 1)];
  dnnl_set_verbose(trial.one_in(16) ? 2 : 0);
  family.run(trial);
  family.tally += trial.tally;
  return 0;
}

}  // namespace tenon::fuzz
