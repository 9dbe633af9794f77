#pragma once

#include "tenon/activation.hpp"
#include "tenon/binary.hpp"

namespace tenon::cpu {

void copy_with_epilogue(const ConstView& src, const View& dst, std::span<const Step> steps, const Context& context);

void activation(const Activation& function, const ConstView& x, const View& y, const ActivationOptions& options);
void activation_backward(const Activation& function, const ConstView& saved, const ConstView& dy, const View& dx,
                         const ActivationBackwardOptions& options);
void binary(Binary::Kind kind, const ConstView& a, const ConstView& b, const View& y, const BinaryOptions& options);
void weighted_sum(std::span<const Term> terms, const View& y, const Context& context);
void scale_add(double alpha, const ConstView& x, double beta, const View& y, const Context& context);

}  // namespace tenon::cpu
