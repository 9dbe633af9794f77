#include "cpu/elementwise.hpp"

#include <algorithm>

#include "cpu/chain.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/elementwise.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {
namespace {

// Each `try_` runs a kernel that is made for the operator, if there is one, and tells whether it did.

bool is_plain_relu(const Activation& function) { return function.kind == Activation::relu && function.alpha == 0; }

TileOperand data_operand(const ConstView& tensor, Role role) { return {&tensor, role, tensor.type()}; }

bool try_kernel(TileKernel kernel, std::initializer_list<TileOperand> operands, const Context& context) {
  const TileOperand& output = *operands.begin();
  const auto differs = [&](const TileOperand& operand) { return operand.type != output.type; };
  if (kernel == nullptr || std::ranges::any_of(operands, differs)) return false;
  for_each_tile(output.view->shape(), operands, kernel, context);
  return true;
}

bool try_weighted(ElementwiseKernels::Weighted kernel, std::span<const TileOperand> operands, const float* weights,
                  const Context& context) {
  const TileOperand& output = operands[0];
  const auto differs = [&](const TileOperand& operand) {
    return operand.role == Role::input && operand.type != output.type;
  };
  if (kernel == nullptr || std::ranges::any_of(operands, differs)) return false;
  for_each_tile(
      output.view->shape(), operands, [&](const Tile& tile) { kernel(tile, weights); }, context);
  return true;
}

// These operators commute, so the broadcast side can always come second.
bool try_arithmetic(Binary::Kind kind, const ConstView& a, const ConstView& b, const View& y,
                    const BinaryOptions& options) {
  if (kind != Binary::add && kind != Binary::subtract && kind != Binary::multiply) return false;
  float weights[] = {options.a_scale, kind == Binary::subtract ? -options.b_scale : options.b_scale};
  TileOperand operands[] = {data_operand(y, Role::output), data_operand(a, Role::input), data_operand(b, Role::input)};
  if (a.count() < b.count()) {
    std::swap(operands[1], operands[2]);
    std::swap(weights[0], weights[1]);
  }
  TileOperand& second = operands[2];
  if (second.view->count() < y.count()) second = {second.view, Role::parameter};
  const auto find = kind == Binary::multiply ? kernels().elementwise.multiply : kernels().elementwise.add;
  return try_weighted(find(y.type(), second.role), operands, weights, options.context);
}

bool try_sum(std::span<const Term> terms, const View& y, const Context& context) {
  if (terms.size() >= max_loop_operands) return false;
  TileOperand operands[max_loop_operands] = {data_operand(y, Role::output)};
  float weights[max_loop_operands];
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].x.count() < y.count()) return false;
    operands[i + 1] = data_operand(terms[i].x, Role::input);
    weights[i] = terms[i].weight;
  }
  return try_weighted(kernels().elementwise.sum(y.type(), std::ssize(terms)), std::span(operands, terms.size() + 1),
                      weights, context);
}

}  // namespace

void copy_with_epilogue(const ConstView& src, const View& dst, std::span<const Step> steps, const Context& context) {
  Chain chain(dst, std::ssize(steps));
  chain.append(steps);
  chain.run(src, context);
}

void activation(const Activation& function, const ConstView& x, const View& y, const ActivationOptions& options) {
  if (is_plain_relu(function) && options.epilogue.empty() &&
      try_kernel(kernels().elementwise.relu(y.type()), {data_operand(y, Role::output), data_operand(x, Role::input)},
                 options.context))
    return;
  Chain chain(y, 1 + std::ssize(options.epilogue));
  chain.append({Formula::activation, function.kind, function.alpha, function.beta});
  chain.append(options.epilogue);
  chain.run(x, options.context);
}

void activation_backward(const Activation& function, const ConstView& saved, const ConstView& dy, const View& dx,
                         const ActivationBackwardOptions& options) {
  if (is_plain_relu(function) &&
      try_kernel(kernels().elementwise.relu_backward(dx.type()),
                 {data_operand(dx, Role::output), data_operand(saved, Role::input), data_operand(dy, Role::input)},
                 options.context))
    return;
  const Formula::Kind kind = options.from_output ? Formula::gradient_from_output : Formula::gradient;
  Chain chain(dx, 1);
  chain.append({kind, function.kind, function.alpha, function.beta}, dy);
  chain.run(saved, options.context);
}

void binary(Binary::Kind kind, const ConstView& a, const ConstView& b, const View& y, const BinaryOptions& options) {
  if (options.epilogue.empty() && try_arithmetic(kind, a, b, y, options)) return;
  Chain chain(y, 2 + std::ssize(options.epilogue));
  chain.scale(options.a_scale);
  chain.append({Formula::binary, kind, 0, 0}, b, options.b_scale);
  chain.append(options.epilogue);
  chain.run(a, options.context);
}

void weighted_sum(std::span<const Term> terms, const View& y, const Context& context) {
  if (try_sum(terms, y, context)) return;
  Chain chain(y, std::ssize(terms));
  chain.scale(terms[0].weight);
  for (const Term& term : terms.subspan(1)) chain.append({Formula::accumulate, 0, term.weight, 0}, term.x);
  chain.run(terms[0].x, context);
}

}  // namespace tenon::cpu
