#pragma once

#include <iosfwd>

#include "tenon/detail/profile.hpp"

namespace tenon::cli {

/// An empty profile, which the environment names to every process that starts from now on. It lasts as long as this
/// one.
const detail::Profile& share_profile(bool timed);

/// Writes the table, and any advice. The whole command took `seconds`.
void print_profile(std::ostream& out, const detail::Profile& profile, double seconds);

}  // namespace tenon::cli
