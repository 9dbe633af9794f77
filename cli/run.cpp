#include <chrono>
#include <cstdlib>
#include <iostream>

#include "commands.hpp"
#include "process.hpp"
#include "profile.hpp"

namespace tenon::cli {
namespace {

void put_replacements_first() {
  const std::filesystem::path folder = replacements_folder();
  for (const char* name : replacements) {
    if (!exists(folder / name)) throw std::runtime_error(name + (" is missing from " + folder.string()));
  }
  std::string path = folder;
  if (path.find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(path + " cannot go in LD_LIBRARY_PATH, where ':' and ';' separate folders");
  }
  // An empty entry would mean the current folder.
  const char* given = std::getenv("LD_LIBRARY_PATH");
  if (given != nullptr && *given != '\0') path.append(":").append(given);
  setenv("LD_LIBRARY_PATH", path.c_str(), 1);
}

void export_setting(const char* variable, const std::string& value) {
  if (!value.empty()) setenv(variable, value.c_str(), 1);
}

}  // namespace

int run(const RunOptions& options) try {
  put_replacements_first();
  export_setting("OMP_NUM_THREADS", options.threads > 0 ? std::to_string(options.threads) : "");
  export_setting("TENON_ISA", options.isa);
  export_setting("TENON_CONV", options.conv);
  const detail::Profile& profile = share_profile(options.profile);

  const auto start = std::chrono::steady_clock::now();
  const int status = run_to_its_end(options.command);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  if (!profile.called) {
    std::cerr << "tenon: " << options.command[0] << " never called Tenon: "
              << (profile.loaded ? "it loaded the library, but gave it no work"
                                 : "it did not load Tenon's libdnnl.so.2 or libMIOpen.so.1, and may have its own copy")
              << '\n';
  } else if (options.profile) {
    print_profile(std::cerr, profile, time.count());
  }
  return end_alike(status);
} catch (const StartError& error) {
  std::cerr << "tenon: " << error.what() << '\n';
  return error.status;
}

}  // namespace tenon::cli
