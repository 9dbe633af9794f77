#pragma once

#include "core/function_ref.hpp"

namespace tenon {

/// One of the threads that run a job side by side, and meet between its phases.
class Member {
 public:
  struct Meeting;

  Member(Meeting* meeting, int index, int team_size) : meeting_(meeting), index_(index), team_size_(team_size) {}

  int index() const { return index_; }
  int team_size() const { return team_size_; }

  /// Returns once every member has called it, and their writes are then visible. It costs far less than a new team.
  void wait() const;

 private:
  Meeting* meeting_;
  int index_;
  int team_size_;
};

/// Calls `body` once on each of at most `threads` threads, all at the same time. Otherwise it is as `parallel_for`.
void run_team(int threads, FunctionRef<void(const Member&)> body);

}  // namespace tenon
