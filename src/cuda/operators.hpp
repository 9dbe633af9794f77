#pragma once

// The entries of the CUDA driver. core/driver.hpp has their contracts.

#include "core/driver.hpp"

namespace tenon::cuda {

void copy(const ConstView& src, const View& dst, const Context& context);
void fill(const View& dst, double value, const Context& context);
void prelu(const ConstView& x, const ConstView& alpha, const View& y, const Context& context);
void prelu_backward(const ConstView& x, const ConstView& alpha, const ConstView& dy, const View* dx, const View* dalpha,
                    bool accumulate, const Context& context);
void getitem(const GetitemProblem& problem, const Context& context);
void getitem_backward(const GetitemProblem& problem, const View* cleared, const Context& context);
void multiply_layer(const LayerProduct& layer, const Context& context);
void sum_rows(const ConstView& matrix, const View& sums, bool accumulate, const Context& context);
void matmul(const MatmulProblem& problem, const Context& context);

}  // namespace tenon::cuda
