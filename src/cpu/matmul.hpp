#pragma once

#include "core/matmul_problem.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

void matmul(const MatmulProblem& problem, const Context& context);

}  // namespace tenon::cpu
