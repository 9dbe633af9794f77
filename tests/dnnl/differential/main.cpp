// Puts seeded random problems to oneDNN and to Tenon, and fails unless they answer alike.
//
// usage: dnnl_differential ONEDNN_LIBRARY TENON_LIBRARY MANUAL [FAMILY [PROBLEM]]
//
// TENON_TEST_SEED picks other problems, and TENON_TEST_PERCENT scales their number. oneDNN stops at AVX2, unless
// ONEDNN_MAX_CPU_ISA is set. MANUAL is docs/onednn.md, whose table must have a row for each known difference.

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "verdict.hpp"

namespace differential {
namespace {

long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stol(value) : otherwise;
}

/// What outlives a worker process, since oneDNN crashes on some problems.
struct Progress {
  static constexpr int in_tenon = -1;

  long problem;
  int running;  ///< An opinion of oneDNN's, or `in_tenon`.
  bool crashes[std::size(opinions)];
  long verdicts[different + 1];
  long crash_count;
};

class Comparison {
 public:
  Comparison(const char* onednn, const char* tenon, const char* manual) : tenon_(tenon), onednn_(onednn) {
    if (std::getenv("ONEDNN_MAX_CPU_ISA") == nullptr) CALL(set_max_cpu_isa, dnnl_cpu_isa_avx2);
    if (tenon_.handle == onednn_.handle) throw std::runtime_error("the two libraries are one");
    std::ifstream file(manual);
    std::getline(file, manual_, '\0');
  }

  /// Whether the problems from `first` up to `last` all pass.
  bool run(const Family& family, long first, long last) {
    Progress& progress = *progress_ = {.problem = first};
    shows_all_ = last == first + 1;
    while (progress.problem < last) {
      const long start = progress.problem;
      if (survives([&] { work(family, last); })) break;
      if (progress.running != Progress::in_tenon) {
        progress.crashes[progress.running] = true;
        ++progress.crash_count;
      } else if (progress.problem == start) {  // Otherwise oneDNN may have damaged the heap, so it runs again.
        report(family, "Tenon crashes");
        conclude(different);
      }
    }
    const long* counts = progress.verdicts;
    std::printf("%-20s %6ld %6ld %7ld %10ld %6ld %6ld %7ld %8ld\n", family.name, counts[alike],
                counts[alike_on_second_opinion], counts[refused_alike], counts[only_in_tenon], counts[known_difference],
                counts[different], progress.crash_count, last - first);
    // A family whose problems are nearly all refused would prove little.
    const bool telling = last - first < 100 || 5 * (counts[alike] + counts[alike_on_second_opinion]) > last - first;
    if (!telling) std::printf("%s: too few problems were computed by both\n", family.name);
    return counts[different] == 0 && telling;
  }

 private:
  static bool survives(const std::function<void()>& job) {
    const pid_t child = fork();
    if (child < 0) throw std::runtime_error("fork failed");
    if (child == 0) {
      job();
      _exit(0);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
  }

  Outcome solve(const Family& family, int running) const {
    const itimerval limit = {.it_value = {.tv_sec = 10}};  // Of CPU time. An endless loop ends as a crash.
    setitimer(ITIMER_PROF, &limit, nullptr);
    progress_->running = running;
    Library::in_use = running == Progress::in_tenon ? &tenon_ : &onednn_;
    uint64_t seed = Draw(seed_).bits() + progress_->problem;
    for (const char letter : std::string(family.name)) seed = Draw(seed + letter).bits();
    Tensor::release_all();
    Outcome outcome;
    try {
      Trial trial(seed, opinions[std::max(running, 0)], outcome);
      family.solve(trial);
    } catch (const Refusal& refusal) {
      outcome.refusal = refusal;
      if (running == Progress::in_tenon)
        outcome.reason = reinterpret_cast<const char* (*)()>(tenon_.find("tenon_last_error"))();
    }
    return outcome;
  }

  void work(const Family& family, long last) const {
    if (!shows_all_) close(STDERR_FILENO);  // The C library comments on each of oneDNN's crashes.

    for (const long start = progress_->problem; progress_->problem < last;) {
      const Outcome ours = solve(family, Progress::in_tenon);
      std::map<int, std::optional<Outcome>> heard;
      const Ask ask = [&](int index) {
        if (!heard.contains(index) && !progress_->crashes[index]) heard[index] = solve(family, index);
        return heard[index];
      };
      if (progress_->problem == start) ask(safest_opinion);  // Before another can damage the heap.

      std::string reason;
      Verdict verdict = judge(ours, ask, reason);
      for (const Known& known : ours.known) {
        if (manual_.find(std::string("\n| ") + known.row) != std::string::npos) continue;
        reason = std::string("the manual has no row \"") + known.row + '"';
        verdict = different;
      }
      if (verdict == different && progress_->problem != start) {  // As after a crash, a new worker has the last word.
        progress_->running = Progress::in_tenon;
        _exit(1);
      }
      if (verdict == different || shows_all_)
        report(family, reason + " |" + ours.words + (ours.reason.empty() ? "" : " | " + ours.reason));
      conclude(verdict);
    }
  }

  void report(const Family& family, const std::string& text) const {
    std::printf("TENON_TEST_SEED=%ld %s %ld: %s\n", seed_, family.name, progress_->problem, text.c_str());
  }

  void conclude(Verdict verdict) const {
    ++progress_->verdicts[verdict];
    ++progress_->problem;
    std::ranges::fill(progress_->crashes, false);
  }

  Library tenon_;
  Library onednn_;
  std::string manual_;
  long seed_ = setting("TENON_TEST_SEED", 1);
  bool shows_all_ = false;
  Progress* progress_ = static_cast<Progress*>(
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

bool compare(const std::vector<const char*>& arguments) {
  if (arguments.size() < 3) throw std::runtime_error("usage: ONEDNN_LIBRARY TENON_LIBRARY MANUAL [FAMILY [PROBLEM]]");
  if (arguments.size() > 3 && !Family::all().contains(arguments[3])) throw std::runtime_error("no such family");
  setenv("OMP_NUM_THREADS", "1", 0);  // oneDNN chooses its kernels by the number of threads.
  Comparison comparison(arguments[0], arguments[1], arguments[2]);
  std::printf("%-20s  alike second refused Tenon only  known differ crashes problems\n", "family");
  bool passes = true;
  for (const auto& [name, family] : Family::all()) {
    if (arguments.size() > 3 && name != arguments[3]) continue;
    const long first = arguments.size() > 4 ? std::stol(arguments[4]) : 0;
    const long count = arguments.size() > 4 ? 1 : 1 + family->count * setting("TENON_TEST_PERCENT", 100) / 100;
    passes &= comparison.run(*family, first, first + count);
  }
  return passes;
}

}  // namespace
}  // namespace differential

int main(int count, char** arguments) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // A fork must find nothing in the buffer.
  return differential::compare({arguments + 1, arguments + count}) ? 0 : 1;
} catch (const differential::Refusal& refusal) {
  std::fprintf(stderr, "dnnl_differential: dnnl_%s failed\n", refusal.function);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "dnnl_differential: %s\n", error.what());
  return 2;
}
