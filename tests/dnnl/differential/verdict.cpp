#include "verdict.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace differential {
namespace {

bool computed(const Outcome& outcome) { return outcome.refusal.status == dnnl_success; }

std::string status_of(const Outcome& outcome) {
  if (computed(outcome)) return "succeeds";
  return std::string("gives ") + DNNL(status2str)(outcome.refusal.status) + " in " + outcome.refusal.function;
}

double allowance(Type type, double tolerance, double value, double largest) {
  constexpr double summation = 2e-6;
  const double magnitude = std::max(std::abs(value), 1.0);
  const double rounding = type == dnnl_bf16 ? 0x1p-7 : type == dnnl_f16 ? 0x1p-10 : 0;
  const double unit = tolerance > 0 && is_integer(type) ? 1 : 0;
  return unit + (tolerance + rounding) * magnitude + summation * (tolerance > 0 ? largest : magnitude);
}

/// Empty if they agree wherever oneDNN's value is finite.
std::string compare_results(const Outcome& ours, const Outcome& theirs) {
  for (size_t i = 0; i < ours.results.size(); ++i) {
    const auto& [arg, type, found] = ours.results[i];
    const std::vector<double>& wanted = theirs.results.at(i).values;
    if (found.size() != wanted.size())
      return "a result has " + std::to_string(found.size()) + " values, but " + std::to_string(wanted.size());
    double largest = 0;
    for (const double value : found) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    for (size_t at = 0; at < found.size(); ++at) {
      const double value = type == dnnl_f16 && std::abs(wanted[at]) > 65504 ? INFINITY : wanted[at];
      if (!std::isfinite(value) || std::abs(found[at] - value) <= allowance(type, ours.tolerance, value, largest))
        continue;
      std::ostringstream text;
      text << "element " << at << " of argument " << arg << " is " << found[at] << ", but " << value << " in "
           << theirs.implementation;
      return text.str();
    }
  }
  return "";
}

/// Tenon may answer more than oneDNN does.
std::string compare_answers(const Outcome& ours, const Outcome& theirs) {
  for (const auto& [question, answer] : theirs.answers) {
    const std::string& found = ours.answers.at(question);
    if (found != answer && !answer.starts_with("unimplemented") && answer != "none")
      return (question + " gives ").append(found).append(", but ").append(answer);
  }
  return "";
}

bool allows(const Outcome& outcome, Known::Kind kind) {
  return std::ranges::count(outcome.known, kind, &Known::kind) > 0;
}

/// How far a trial came before it was refused.
std::pair<size_t, int> progress_of(const Outcome& outcome) {
  const std::string_view function = outcome.refusal.function;
  const int stage = function.ends_with("desc_init")                                              ? 0
                    : function.starts_with("primitive_attr") || function.starts_with("post_ops") ? 1
                    : function.ends_with("desc_create")                                          ? 2
                                                                                                 : 3;
  return {outcome.words.size(), stage};
}

/// Whether oneDNN refused a problem that is not malformed.
bool lacks(const Outcome& theirs, const Outcome& ours) {
  if (computed(theirs)) return false;
  return theirs.refusal.status != dnnl_invalid_arguments || allows(ours, Known::refused) ||
         allows(theirs, Known::refused_late);
}

/// Where Tenon refuses. Both may lack a primitive, and if oneDNN stopped earlier it never saw Tenon's reason.
Verdict judge_refusal(const Outcome& ours, const Outcome& theirs, bool lacking) {
  const bool unimplemented = ours.refusal.status == dnnl_unimplemented;
  const bool both_lack = unimplemented && std::string_view(ours.refusal.function).ends_with("desc_create");
  if (status_of(ours) == status_of(theirs)) return refused_alike;
  if (lacking && (both_lack || progress_of(theirs) < progress_of(ours))) return refused_alike;
  return allows(ours, Known::unchecked) || (unimplemented && allows(ours, Known::ignored)) ? known_difference
                                                                                           : different;
}

}  // namespace

Verdict judge(const Outcome& ours, const Ask& ask, std::string& reason) {
  if (!(reason = ours.damage).empty()) return different;
  const std::optional<Outcome> first = ask(0);
  if (!first && !computed(ours)) return refused_alike;
  const bool lacking = !first || lacks(*first, ours);
  if (!computed(ours) || (!lacking && !computed(*first))) {
    reason = "Tenon " + status_of(ours) + ", and oneDNN " + status_of(*first);
    return computed(ours) ? different : judge_refusal(ours, *first, lacking);
  }
  const bool unchecked = allows(ours, Known::unchecked);
  if (!lacking && !(reason = compare_answers(ours, *first)).empty()) return unchecked ? known_difference : different;
  for (int index = 0; index < std::ssize(opinions); ++index) {
    const std::optional<Outcome> theirs = index == 0 ? first : ask(index);
    if (!theirs || !computed(*theirs)) continue;
    const std::string difference = compare_results(ours, *theirs);
    if (difference.empty()) return reason.empty() ? alike : alike_on_second_opinion;
    if (reason.empty()) reason = difference;
  }
  return reason.empty() ? only_in_tenon : unchecked || allows(ours, Known::wrong) ? known_difference : different;
}

}  // namespace differential
