#pragma once

#include "miopen/api/softmax.h"
#include "tenon/context.hpp"
#include "tenon/view.hpp"

struct miopenSoftmaxDescriptor {
  float alpha = 1;
  float beta = 0;
  miopenSoftmaxAlgorithm_t algorithm = MIOPEN_SOFTMAX_ACCURATE;
  miopenSoftmaxMode_t mode = MIOPEN_SOFTMAX_MODE_CHANNEL;
};

namespace tenon::miopen {

/// Refuses an unknown algorithm or mode.
miopenSoftmaxDescriptor checked_softmax(float alpha, float beta, const miopenSoftmaxAlgorithm_t& algorithm,
                                        const miopenSoftmaxMode_t& mode);

/// Each throws what its function below would about these layouts.
void check_softmax_forward(const Layout& x, const Layout& y);
void check_softmax_backward(const Layout& y, const Layout& dy, const Layout& dx);

void softmax_forward(const miopenSoftmaxDescriptor& how, const ConstView& x, const View& y, const Context& context);
void softmax_backward(const miopenSoftmaxDescriptor& how, const ConstView& y, const ConstView& dy, const View& dx,
                      const Context& context);

}  // namespace tenon::miopen
