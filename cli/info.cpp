#include <dlfcn.h>

#include <fstream>
#include <iomanip>
#include <iostream>

#include "commands.hpp"
#include "tenon/detail/devices.hpp"
#include "tenon/detail/threads.hpp"
#include "tenon/error.hpp"
#include "tenon/runtime.hpp"

namespace tenon::cli {
namespace {

namespace fs = std::filesystem;

std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

std::string data_caches() {
  std::string caches;
  for (int index = 0;; ++index) {
    const fs::path cache = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    const std::string size = first_word(cache / "size");
    if (size.empty()) return caches.empty() ? "unknown" : caches;
    if (first_word(cache / "type") == "Instruction") continue;
    caches.append(caches.empty() ? "L" : ", L").append(first_word(cache / "level")).append(" ").append(size);
  }
}

std::string gpus() try {
  detail::require_device(Device::cuda());
  return std::to_string(cuda_device_count());
} catch (const Error& absence) {
  return std::string("none (") + absence.what() + ')';
}

template <class Value>
void print(const char* label, const Value& value) {
  std::cout << std::left << std::setw(17) << label << value << '\n';
}

}  // namespace

fs::path replacements_folder() {
  Dl_info library = {};
  dladdr(version(), &library);  // The text lies in the library.
  return fs::canonical(fs::path(library.dli_fname).parent_path()) / "tenon";
}

void print_info() {
  print("version", version());
  print("instruction set", instruction_set());
  print("threads", detail::max_threads());
  print("caches", data_caches());
  print("GPUs", gpus());
  for (const char* name : replacements) {
    const fs::path file = replacements_folder() / name;
    print(name, fs::exists(file) ? file.string() : "missing from " + file.parent_path().string());
  }
}

}  // namespace tenon::cli
