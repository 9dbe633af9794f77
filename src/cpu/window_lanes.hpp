#pragma once

#include "cpu/window_plan.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// Cuts `outputs` of a row into groups for `WindowForm::along_rows`, in memory from `scratch`.
std::span<const LaneGroup> lane_groups(const WindowPlan& plan, Range outputs, detail::Scratch& scratch);

}  // namespace tenon::cpu
