#include "core/profile.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

namespace tenon {
namespace {

using detail::Profile;
using detail::ProfileRow;

// Bounds the cost of a call once the table is full.
constexpr std::uint64_t most_probes = 32;

// A program runs all the same if its `tenon run` is gone, or out of its reach.
Profile* attach() {
  const char* path = secure_getenv(detail::profile_variable);
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
  if (file < 0) return nullptr;
  std::uint64_t format = 0;
  const bool fits = lseek(file, 0, SEEK_END) == sizeof(Profile) && pread(file, &format, sizeof format, 0) > 0 &&
                    format == Profile::current_format;
  void* memory = fits ? mmap(nullptr, sizeof(Profile), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return nullptr;
  auto* profile = static_cast<Profile*>(memory);
  profile->loaded = true;
  return profile;
}

// At load, before the program can drop its environment or its rights.
Profile* const shared = attach();

ProfileRow* find_row(std::span<ProfileRow> table, const char* name, std::uint64_t key,
                     FunctionRef<std::string()> describe_shapes) {
  for (const char letter : std::string_view(name)) key = mixed(key, letter);
  for (std::uint64_t probe = 0; probe < most_probes; ++probe) {
    ProfileRow& row = table[(key + probe) % table.size()];
    std::uint64_t owner = row.key;
    if (owner == 0 && row.key.compare_exchange_strong(owner, key)) {
      std::snprintf(row.name, sizeof row.name, "%s", name);
      std::string shapes = describe_shapes();
      if (shapes.size() >= sizeof row.shapes) shapes.replace(sizeof row.shapes - sizeof "...", shapes.size(), "...");
      shapes.copy(row.shapes, sizeof row.shapes - 1);
      return &row;
    }
    if (owner == key) return &row;
  }
  return nullptr;
}

}  // namespace

bool profiling() {
  if (shared == nullptr) return false;
  if (!shared->called.load(std::memory_order_relaxed)) shared->called = true;
  return shared->timed;
}

ProfileRow* profile_row(const char* name, std::uint64_t shapes_key, FunctionRef<std::string()> describe_shapes) {
  if (ProfileRow* row = find_row(shared->by_shape, name, shapes_key, describe_shapes)) return row;
  return find_row(shared->by_operator, name, 0, [] { return std::string("other shapes"); });
}

}  // namespace tenon
