#pragma once

#include "core/getitem_problem.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

void getitem(const GetitemProblem& problem, const Context& context);

/// Zeroes `cleared`, if there is one, once the indices have been checked, and then adds into the table.
void getitem_backward(const GetitemProblem& problem, const View* cleared, const Context& context);

int64_t count_true(const ConstView& mask);

}  // namespace tenon::cpu
