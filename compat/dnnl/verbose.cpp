#include "dnnl/verbose.hpp"

#include <algorithm>
#include <cstdio>
#include <locale>

#include "dnnl/settings.hpp"
#include "tenon/detail/threads.hpp"
#include "tenon/runtime.hpp"

namespace tenon::onednn {
namespace {

constexpr const char* marker = "onednn_verbose,";

bool has_timestamps() {
  static const bool has = number_setting("VERBOSE_TIMESTAMP") != 0;
  return has;
}

void write(const std::string& lines) {
  std::fputs(lines.c_str(), stdout);
  std::fflush(stdout);
}

void write_header() {
  const std::string info = detail::text(marker, "info,");
  write(detail::text(info, "oneDNN v", DNNL_VERSION_MAJOR, '.', DNNL_VERSION_MINOR, '.', DNNL_VERSION_PATCH, " (Tenon ",
                     version(), ")\n",                                                                //
                     info, "cpu,runtime:OpenMP,nthr:", detail::max_threads(), '\n',                   //
                     info, "cpu,isa:", instruction_set(), '\n',                                       //
                     info, "gpu,runtime:", detail::front_doors_offer_cuda() ? "CUDA" : "none", '\n',  //
                     info, "prim_template:", has_timestamps() ? "timestamp," : "",
                     "operation,engine,primitive,implementation,prop_kind,memory_descriptors,attributes,auxiliary,"
                     "problem_desc,exec_time\n"));
}

}  // namespace

void read_verbose_level() {
  int unread = unread_level;
  verbose_level.compare_exchange_strong(unread, std::max(number_setting("VERBOSE"), 0));
}

void Report::print(const Operation& operation) const {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  const Milliseconds time = std::chrono::steady_clock::now() - start_;
  [[maybe_unused]] static const bool has_header = (write_header(), true);

  std::ostringstream line;
  line.imbue(std::locale::classic());  // The client's may write a comma in a number.
  line << marker;
  if (has_timestamps())
    line << std::fixed << Milliseconds(date_.time_since_epoch()).count() << std::defaultfloat << ',';
  line << (event_ == Event::execution ? "exec," : "create:cache_miss,");
  write_verbose_fields(line, operation);
  line << ',' << time.count() << '\n';
  write(line.str());
}

extern "C" dnnl_status_t dnnl_set_verbose(int wanted) {
  return guarded([&] {
    require(0 <= wanted && wanted <= 2, "level", "it is ", wanted, ", not 0, 1 or 2");
    verbose_level = wanted;
  });
}

}  // namespace tenon::onednn
