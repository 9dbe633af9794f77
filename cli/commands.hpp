#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tenon::cli {

/// A setting that is 0 or empty stays as the environment has it.
struct RunOptions {
  bool profile = false;
  int threads = 0;
  std::string isa;
  std::string conv;
  std::vector<std::string> command;
};

/// Runs the command on the replacements and gives its exit status, or dies of the signal that it died of.
int run(const RunOptions& options);

void print_info();

/// The folder of the replacements: `tenon`, beside the libtenon.so that this program loaded.
std::filesystem::path replacements_folder();

inline constexpr const char* replacements[] = {"libdnnl.so.2", "libMIOpen.so.1"};

}  // namespace tenon::cli
