#pragma once

#include "core/matmul_problem.hpp"
#include "cpu/matrix_batch.hpp"
#include "tenon/context.hpp"

namespace tenon::cpu {

/// The bare product of `problem`, whose matrices `batch` then follows.
MatrixProduct product_of(const MatmulProblem& problem, Batch& batch);

void matmul(const MatmulProblem& problem, const Context& context);

}  // namespace tenon::cpu
