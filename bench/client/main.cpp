// Answers one command per line, so that several libraries can take turns under bench/primitives.py:
//
//   load CASE...              "ok WORK", "wrong WORK" or "refused WHY", where WORK is MULTIPLY_ADDS TYPE BYTES
//   limit WORK                "ok": loads the bare arithmetic, or a bare copy if there is none
//   time SECONDS              the lower quartile of the loaded work's times, in seconds
//   setup                     the median time to describe and create the loaded case at a new batch size

#include <algorithm>
#include <chrono>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <sstream>

#include "workload.hpp"

namespace bench {
namespace {

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double quantile(std::vector<double> times, double share) {
  std::sort(times.begin(), times.end());
  return times[static_cast<std::size_t>(share * static_cast<double>(times.size() - 1))];
}

class Client {
 public:
  void answer(const std::string& command, const Words& words) {
    if (command == "load") load(words);
    if (command == "limit") load_limit(words);
    if (command == "time") time(std::stod(words.at(0)));
    if (command == "setup") time_setup();
    std::cout << std::endl;
  }

 private:
  void load(const Words& words) {
    static const std::map<std::string, Workload (*)(const Words&)> families = {
        {"add", binary},        {"mul", binary},
        {"sum", sum},           {"gelu", eltwise},
        {"gelu_tanh", eltwise}, {"relu", eltwise},
        {"sigmoid", eltwise},   {"swish", eltwise},
        {"tanh", eltwise},      {"bnorm", norm},
        {"lnorm", norm},        {"ip", inner_product},
        {"matmul", matmul},     {"prelu", prelu},
        {"reduce", reduce},     {"lrn", lrn},
        {"concat", concat},     {"shuffle", shuffle},
        {"reorder", reorder},   {"maxpool", pooling},
        {"avgpool", pooling},   {"nearest", resampling},
        {"linear", resampling}, {"softmax", softmax},
        {"conv", convolution},  {"deconv", convolution},
        {"lstm", rnn},          {"gru", rnn},
        {"lbr_gru", rnn},       {"rnn", rnn}};
    work_ = nullptr;
    try {
      workload_ = families.at(words.at(0))(words);
      const auto bound = std::make_shared<Bound>(workload_, has_option(words, "7bit") ? 7 : 8);
      work_ = [bound] { bound->run(); };
      std::cout << (bound->is_right() ? "ok " : "wrong ") << workload_.multiply_adds << ' '
                << static_cast<int>(workload_.multiplied) << ' ' << bound->bytes();
    } catch (const dnnl::error& error) {
      std::cout << "refused " << error.what();
    }
  }

  void load_limit(const Words& work) {
    const double multiply_adds = std::stod(work.at(0));
    const auto type = static_cast<memory::data_type>(std::stoi(work.at(1)));
    work_ = multiply_adds > 0 ? arithmetic_limit(multiply_adds, type) : memory_limit(std::stoll(work.at(2)));
    std::cout << "ok";
  }

  void time(double budget) const {
    constexpr std::size_t least_runs = 3;
    // A call this long gains nothing from warming up, so the first one counts, and may be the only one.
    constexpr double long_call = 0.05;
    if (const double first = seconds_for(work_); first > std::max(long_call, budget)) {
      std::cout << first;
      return;
    }
    std::vector<double> times;
    for (double spent = 0; spent < budget || times.size() < least_runs; spent += times.back()) {
      times.push_back(seconds_for(work_));
    }
    std::cout << quantile(times, 0.25);
  }

  // Each case has batch sizes of its own, so that no shape repeats within the process.
  void time_setup() {
    std::vector<double> times(7);
    for (double& time : times) time = seconds_for([&] { workload_.create(++extra_batch_); });
    std::cout << quantile(times, 0.5);
  }

  Workload workload_;
  std::function<void()> work_;
  int64_t extra_batch_ = 0;
};

}  // namespace
}  // namespace bench

int main() try {
  bench::Client client;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string command;
    words >> command;
    client.answer(command, {std::istream_iterator<std::string>(words), {}});
  }
} catch (const std::exception& error) {
  std::cerr << "bench client: " << error.what() << '\n';
  return 1;
}
