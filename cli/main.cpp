#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "commands.hpp"
#include "tenon/error.hpp"
#include "tenon/runtime.hpp"

namespace tenon::cli {
namespace {

// As env(1) and timeout(1) have them, apart from the shell's own for bad usage.
constexpr int bad_usage = 2;
constexpr int own_failure = 125;

constexpr int most_threads = 4096;

/// Why `name` is no instruction set, or nothing. The library has the names, and reads them from the environment.
std::string check_isa(const std::string& name) try {
  setenv("TENON_ISA", name.c_str(), 1);
  instruction_set();
  return "";
} catch (const Error& error) {
  const std::string message = error.what();
  return message.substr(message.find('"'));
}

std::string check_threads(const std::string& text) {
  const bool is_number = !text.empty() && text[0] != '0' && text.find_first_not_of("0123456789") == std::string::npos;
  if (is_number && std::strtod(text.c_str(), nullptr) <= most_threads) return "";
  return '"' + text + "\" is not a number from 1 to " + std::to_string(most_threads);
}

CLI::App& add_run(CLI::App& app, RunOptions& options) {
  CLI::App& run = *app.add_subcommand("run", "Start a program on Tenon's libdnnl.so.2 and libMIOpen.so.1");
  run.prefix_command()->footer("The program and its arguments follow the options:\n  tenon run -- python3 train.py");
  run.add_flag("--profile", options.profile, "End with the time of each operator and shape");
  run.add_option("--threads", options.threads, "Use so many OpenMP threads")->option_text("N")->check(check_threads);
  run.add_option("--isa", options.isa, "Cap the instruction set")->option_text("NAME")->check(check_isa);
  run.add_option("--conv", options.conv, "auto allows Winograd's method, which is faster and rounds more coarsely")
      ->option_text("auto|direct")
      ->check(CLI::IsMember({"auto", "direct"}));
  return run;
}

int parse_and_run(int count, char** arguments) {
  CLI::App app("Deep-learning primitives, with replacements for oneDNN and MIOpen", "tenon");
  app.set_version_flag("--version", version());
  app.require_subcommand(0, 1);
  RunOptions options;
  const CLI::App& run_command = add_run(app, options);
  const CLI::App& info = *app.add_subcommand("info", "Show the version, the hardware and where the replacements are");

  // The program's own words never pass through the parser's rules. They start after "--", or where the options end.
  char** const end = arguments + count;
  char** const dashes = std::find(arguments, end, std::string_view("--"));
  try {
    app.parse(static_cast<int>(dashes - arguments), arguments);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("run or info");
    const std::vector<std::string> rest = run_command.remaining();
    if (!rest.empty() && rest[0].starts_with('-')) throw CLI::ValidationError(rest[0], "there is no such option");
    options.command.assign(rest.empty() && dashes != end ? dashes + 1 : dashes - rest.size(), end);
    if (info.parsed() && !options.command.empty()) throw CLI::ExtrasError(options.command);
    if (run_command.parsed() && options.command.empty()) throw CLI::RequiredError("a program to run");
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    std::cerr << "tenon: " << error.what() << "\nSee 'tenon " << (run_command.parsed() ? "run " : "") << "--help'.\n";
    return bad_usage;
  }
  if (run_command.parsed()) return run(options);
  print_info();
  return 0;
}

}  // namespace
}  // namespace tenon::cli

int main(int count, char** arguments) try {
  return tenon::cli::parse_and_run(count, arguments);
} catch (const std::exception& error) {
  std::cerr << "tenon: " << error.what() << '\n';
  return tenon::cli::own_failure;
}
