#include "profile.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <new>
#include <numeric>
#include <sstream>
#include <system_error>
#include <vector>

#include "tenon/detail/fail.hpp"

namespace tenon::cli {
namespace {

using detail::Profile;
using detail::ProfileRow;

// With the totals, about one screen.
constexpr std::size_t most_shapes_shown = 30;
// Below this share of Tenon's time, the gain would not repay the coarser rounding.
constexpr double least_share_for_advice = 0.05;

struct Line {
  std::string name;
  std::string shapes;
  std::int64_t calls = 0;
  double nanoseconds = 0;
  double winograd_nanoseconds = 0;
  double flops = 0;
  double bytes = 0;
};

/// `sum`, with the counts of `line` added.
Line plus(Line sum, const Line& line) {
  sum.calls += line.calls;
  sum.nanoseconds += line.nanoseconds;
  sum.winograd_nanoseconds += line.winograd_nanoseconds;
  sum.flops += line.flops;
  sum.bytes += line.bytes;
  return sum;
}

std::vector<Line> longest_first(std::vector<Line> lines) {
  std::sort(lines.begin(), lines.end(), [](const Line& a, const Line& b) { return a.nanoseconds > b.nanoseconds; });
  return lines;
}

std::vector<Line> lines_by_shape(const Profile& profile) {
  std::vector<Line> lines;
  const auto add = [&](const ProfileRow& row) {
    if (row.calls == 0) return;
    lines.push_back({row.name, row.shapes, row.calls, static_cast<double>(row.nanoseconds),
                     static_cast<double>(row.winograd_nanoseconds), row.flops, row.bytes});
  };
  for (const ProfileRow& row : profile.by_shape) add(row);
  for (const ProfileRow& row : profile.by_operator) add(row);
  return longest_first(std::move(lines));
}

std::vector<Line> lines_by_operator(const std::vector<Line>& by_shape) {
  std::vector<Line> sums;
  for (const Line& line : by_shape) {
    auto sum = std::find_if(sums.begin(), sums.end(), [&](const Line& other) { return other.name == line.name; });
    if (sum == sums.end()) sum = sums.insert(sum, {line.name});
    *sum = plus(*sum, line);
  }
  return longest_first(std::move(sums));
}

void print_table(std::ostream& out, const char* heading, const std::vector<Line>& lines, const Line& total) {
  out << "\n        ms  share     calls    rate          " << heading << '\n';
  for (const Line& line : lines) {
    out << std::setprecision(2) << std::setw(10) << line.nanoseconds / 1e6 << std::setprecision(1) << std::setw(6)
        << 100 * line.nanoseconds / total.nanoseconds << '%' << std::setw(10) << line.calls << std::setw(8);
    if (line.flops + line.bytes == 0) {
      out << "" << std::setw(8) << "";
    } else {
      out << (line.flops > 0 ? line.flops : line.bytes) / line.nanoseconds
          << (line.flops > 0 ? " GFLOP/s" : " GB/s   ");
    }
    out << "  " << line.name << (line.shapes.empty() ? "" : "  ") << line.shapes << '\n';
  }
}

}  // namespace

const Profile& share_profile(bool timed) {
  // It has no name on any disk, so nothing is left behind. A path also reaches those children that inherit no files.
  const int file = memfd_create("tenon-profile", MFD_CLOEXEC);
  void* memory = file < 0 || ftruncate(file, sizeof(Profile)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(Profile), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot share memory");
  setenv(detail::profile_variable, detail::text("/proc/", getpid(), "/fd/", file).c_str(), 1);
  return *new (memory) Profile{.timed = timed};
}

void print_profile(std::ostream& out, const Profile& profile, double seconds) {
  std::vector<Line> shapes = lines_by_shape(profile);
  const Line total = std::accumulate(shapes.begin(), shapes.end(), Line{}, plus);
  std::ostringstream text;
  text << std::fixed << std::setprecision(3) << "\ntenon: " << total.calls << " calls took " << total.nanoseconds / 1e9
       << " s, in a run of " << seconds << " s\n";
  if (total.calls > 0) {
    print_table(text, "operator", lines_by_operator(shapes), total);
    if (shapes.size() > most_shapes_shown + 1) {
      Line rest = std::accumulate(shapes.begin() + most_shapes_shown, shapes.end(), Line{"the rest"}, plus);
      rest.flops = rest.bytes = 0;
      shapes.resize(most_shapes_shown);
      shapes.push_back(rest);
    }
    print_table(text, "operator and shapes", shapes, total);
  }
  if (total.winograd_nanoseconds > least_share_for_advice * total.nanoseconds) {
    text << std::setprecision(0) << "\ntenon: " << 100 * total.winograd_nanoseconds / total.nanoseconds
         << "% of this time is in convolutions that Winograd's method would speed up, with coarser rounding.\n"
         << "tenon: Try --conv auto.\n";
  }
  out << text.str();
}

}  // namespace tenon::cli
