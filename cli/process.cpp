#include "process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace tenon::cli {
namespace {

// Under OMP_PROC_BIND, libgomp pins this process to one core as it loads. The program must inherit all that were given.
cpu_set_t given_cores[8];
bool knows_cores = false;
void note_cores() { knows_cores = sched_getaffinity(0, sizeof given_cores, given_cores) == 0; }
[[gnu::used, gnu::section(".preinit_array")]] void (*before_libraries_load)() = note_cores;

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// All but those of job control, which stop and resume this process along with the rest of its group.
sigset_t relayed_signals() {
  sigset_t set;
  sigfillset(&set);
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&set, own);
  return set;
}

/// A terminal signals the whole group, so the program has had its own. Only a hang-up goes to the leader alone.
bool needs_relay(const siginfo_t& signal, pid_t child) {
  if (signal.si_code == SI_KERNEL) return signal.si_signo == SIGHUP && getsid(0) == getpid();
  return signal.si_signo != SIGCHLD && signal.si_pid != child;
}

/// Blocks `signals`, and starts a child that has them as this process had.
pid_t start(std::vector<std::string>& command, const sigset_t& signals) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  int failure[2];
  checked(pipe2(failure, O_CLOEXEC), "pipe");
  sigset_t given_mask;
  sigprocmask(SIG_BLOCK, &signals, &given_mask);
  const auto given_action = std::signal(SIGCHLD, SIG_DFL);  // Ignoring it would discard the child's status.

  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be relayed.
    if (knows_cores) sched_setaffinity(0, sizeof given_cores, given_cores);
    std::signal(SIGCHLD, given_action);
    sigprocmask(SIG_SETMASK, &given_mask, nullptr);
    execvp(arguments[0], arguments.data());
    const int reason = errno;
    _exit(write(failure[1], &reason, sizeof reason) > 0 ? 0 : 126);
  }
  close(failure[1]);
  int reason = 0;
  const bool failed = read(failure[0], &reason, sizeof reason) > 0;
  close(failure[0]);
  if (!failed) return child;
  waitpid(child, nullptr, 0);
  throw StartError(command[0], reason);
}

}  // namespace

StartError::StartError(const std::string& program, int error_number)
    : std::runtime_error("cannot start '" + program + "': " + std::strerror(error_number)),
      status(error_number == ENOENT ? 127 : 126) {}

int run_to_its_end(std::vector<std::string> command) {
  const sigset_t signals = relayed_signals();
  const pid_t child = start(command, signals);
  int status = 0;
  while (checked(waitpid(child, &status, WNOHANG), "waitpid") == 0) {
    siginfo_t signal;
    if (sigwaitinfo(&signals, &signal) > 0 && needs_relay(signal, child)) kill(child, signal.si_signo);
  }
  return status;
}

int end_alike(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // A core of this process could replace the program's.
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  return 128 + number;  // A container's first process survives that.
}

}  // namespace tenon::cli
