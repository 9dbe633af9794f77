#pragma once

#include <functional>

#include "trial.hpp"

namespace differential {

enum Verdict {
  alike,
  alike_on_second_opinion,  ///< oneDNN's first result differs, but another of its own agrees.
  refused_alike,
  only_in_tenon,
  known_difference,
  different,
};

inline constexpr Opinion opinions[] = {{false, false}, {true, false}, {true, true}, {false, true}};
inline constexpr int safest_opinion = 2;

/// oneDNN's outcome for the opinion with this index, or nothing if it crashes.
using Ask = std::function<std::optional<Outcome>(int index)>;

/// Compares Tenon's outcome with oneDNN's. Where they differ, `reason` says how.
Verdict judge(const Outcome& ours, const Ask& ask, std::string& reason);

}  // namespace differential
