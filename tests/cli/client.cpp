// A oneDNN program that does what its arguments say, in order. A step is WORD or WORD=NUMBER.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <dnnl.hpp>
#include <functional>
#include <map>
#include <thread>

namespace {

using namespace dnnl;
using Tag = memory::format_tag;

const engine cpu(engine::kind::cpu, 0);

memory::desc floats(const memory::dims& dims, Tag tag) { return {dims, memory::data_type::f32, tag}; }
float* values(const memory& tensor) { return static_cast<float*>(tensor.get_data_handle()); }

/// Runs `pd` on ones, and gives the first element of its result.
float run_on_ones(const primitive_desc_base& pd) {
  std::unordered_map<int, memory> arguments;
  for (const int argument : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}) {
    const memory::desc desc = pd.query_md(query::exec_arg_md, argument);
    std::fill_n(values(arguments[argument] = memory(desc, cpu)), desc.get_size() / sizeof(float), 1.0F);
  }
  primitive(pd.get()).execute(stream(cpu), arguments);
  return *values(arguments[DNNL_ARG_DST]);
}

void expect(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

void convolve(int /*unused*/) {
  const memory::desc image = floats({2, 64, 28, 28}, Tag::nhwc);
  const convolution_forward::desc layer(prop_kind::forward_inference, algorithm::convolution_direct, image,
                                        floats({64, 64, 3, 3}, Tag::oihw), image, {1, 1}, {1, 1}, {1, 1});
  expect(std::abs(run_on_ones(convolution_forward::primitive_desc(layer, cpu)) - 4 * 64) < 0.1, "a wrong convolution");
}

void multiply(int size) {
  const memory::desc square = floats({size, size}, Tag::ab);
  expect(run_on_ones(matmul::primitive_desc({square, square, square}, cpu)) == static_cast<float>(size),
         "a wrong product");
}

void rectify(int size) {
  const eltwise_forward::desc relu(prop_kind::forward_inference, algorithm::eltwise_relu, floats({size}, Tag::a));
  expect(run_on_ones(eltwise_forward::primitive_desc(relu, cpu)) == 1, "a wrong ReLU");
}

void multiply_on_threads(int count) {
  std::vector<std::thread> threads(count);
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int i = 0; i < 500; ++i) multiply(8);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

/// The child takes the remaining steps first, and then the parent does.
void fork_and_wait(int /*unused*/) {
  const pid_t child = fork();
  int status = 0;
  if (child == 0) alarm(60);
  expect(child == 0 || (waitpid(child, &status, 0) == child && status == 0), "the child failed");
}

void deny_executable_memory(int /*unused*/) {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 2, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 1, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pkey_mprotect, 0, 3),
                         BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
                         BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter = {std::size(rules), rules};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
         "there is no seccomp");
  expect(mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED, "it is not denied");
}

template <class Value>
void show(Value value) {
  std::printf("%d\n", static_cast<int>(value));
  std::fflush(stdout);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::map<std::string, std::function<void(int)>> steps = {
      {"conv", convolve},
      {"matmul", multiply},
      {"relu", rectify},
      {"shapes",
       [](int shapes) {
         for (int size = 1; size <= shapes; ++size) rectify(size);
       }},
      {"threads", multiply_on_threads},
      {"fork", fork_and_wait},
      {"deny_exec", deny_executable_memory},
      {"_exit", [](int status) { _exit(status); }},
      {"raise", std::raise},
      {"set_verbose", [](int level) { show(set_verbose(level)); }},
      {"set_isa", [](int isa) { show(set_max_cpu_isa(static_cast<cpu_isa>(isa))); }},
      {"isa", [](int) { show(get_effective_cpu_isa()); }},
      {"set_hints", [](int hints) { show(set_cpu_isa_hints(static_cast<cpu_isa_hints>(hints))); }},
      {"hints", [](int) { show(get_cpu_isa_hints()); }},
      {"set_fpmath", [](int mode) { show(set_default_fpmath_mode(static_cast<fpmath_mode>(mode))); }},
      {"fpmath", [](int) { show(primitive_attr().get_fpmath_mode()); }},
      {"set_capacity", set_primitive_cache_capacity},
      {"capacity", [](int) { show(get_primitive_cache_capacity()); }},
      {"jit_dump", [](int on) { show(set_jit_dump(on)); }},
      {"jit_flags", [](int flags) { show(set_jit_profiling_flags(flags)); }},
      {"jit_folder", [](int) { show(set_jit_profiling_jitdumpdir(".")); }},
      {"version", [](int) { show(version()->major * 100 + version()->minor * 10 + version()->patch); }}};
  for (const std::string& step : std::vector<std::string>(arguments + 1, arguments + count)) {
    const std::size_t equals = step.find('=');
    steps.at(step.substr(0, equals))(equals == std::string::npos ? 0 : std::stoi(step.substr(equals + 1)));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
