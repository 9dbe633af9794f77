#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace tenon::cli {

/// A program could not be started. `status` is the shell's for the reason.
struct StartError : std::runtime_error {
  StartError(const std::string& program, int error_number);

  int status;
};

/// Runs `command`, passing on to it the signals that this process gets, and gives its wait status. They stay blocked.
int run_to_its_end(std::vector<std::string> command);

/// The exit status in `wait_status`. If that names a signal instead, this process dies of it too.
int end_alike(int wait_status);

}  // namespace tenon::cli
