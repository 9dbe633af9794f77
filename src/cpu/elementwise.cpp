#include "cpu/elementwise.hpp"

#include <algorithm>

#include "core/threads.hpp"
#include "cpu/chain.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/elementwise.hpp"
#include "cpu/kernels/wide.hpp"
#include "cpu/line_loop.hpp"
#include "cpu/tile_loop.hpp"

namespace tenon::cpu {
namespace {

// Each `try_` runs a kernel that is made for the operator, if there is one, and tells whether it did.

bool is_plain_relu(const Activation& function) { return function.kind == Activation::relu && function.alpha == 0; }

TileOperand data_operand(const ConstView& tensor, Role role) { return {&tensor, role, tensor.type()}; }

bool try_kernel(TileKernel kernel, std::initializer_list<TileOperand> operands, const Context& context) {
  const TileOperand& output = *operands.begin();
  const auto differs = [&](const TileOperand& operand) {
    return operand.role == Role::input && operand.type != output.type;
  };
  if (kernel == nullptr || std::ranges::any_of(operands, differs)) return false;
  for_each_tile(output.view->shape(), operands, kernel, context);
  return true;
}

bool try_binary(Binary::Kind kind, const ConstView& a, const ConstView& b, const View& y, const Context& context) {
  const bool commutes = kind == Binary::add || kind == Binary::multiply;
  if (commutes && a.count() < b.count()) return try_binary(kind, b, a, y, context);
  const TileOperand second = b.count() < y.count() ? TileOperand{&b, Role::parameter} : data_operand(b, Role::input);
  return try_kernel(kernels().elementwise.binary(kind, y.type(), second.role),
                    {data_operand(y, Role::output), data_operand(a, Role::input), second}, context);
}

// Terms that lie as `y` does, with no gaps, are not bound by the number of operands that the tile loop takes.
bool try_sum(std::span<const Term> terms, const View& y, const Context& context) {
  const ElementwiseKernels::SumKernel kernel = kernels().elementwise.sum(y.type());
  const int64_t count = y.count();
  if (kernel == nullptr || count == 0) return false;
  const int64_t size = size_of(y.type());
  detail::Scratch scratch;
  auto* const starts = scratch.take<const void*>(std::ssize(terms));
  auto* const weights = scratch.take<float>(std::ssize(terms));
  DenseSum sum = {0, starts, weights, nullptr};
  for (const auto& [x, weight] : terms) {
    const LoopPlan plan = plan_loops(y.shape(), {&y, &x});
    const LoopAxis& run = plan.axes[0];
    if (x.type() != y.type() || run.size != count || run.strides[0] != 1 || run.strides[1] != 1) return false;
    sum.y = advance(y.data(), plan.offsets[0] * size);
    starts[sum.term_count] = advance(x.data(), plan.offsets[1] * size);
    weights[sum.term_count++] = weight;
  }
  const int threads = threads_for(context, nanoseconds_to_move(count * sizeof(float)) * sum.term_count);
  parallel_for(threads, divide_up(count, aligned_elements), [&](int64_t begin, int64_t end) {
    kernel(sum, begin * aligned_elements, min(end * aligned_elements, count));
  });
  return true;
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
  const bool is_bare = options.a_scale == 1 && options.b_scale == 1 && options.epilogue.empty();
  if (is_bare && try_binary(kind, a, b, y, options.context)) return;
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

void scale_add(double alpha, const ConstView& x, double beta, const View& y, const Context& context) {
  if (y.count() == 0) return;
  // The planned loops become axes, so that the lines are as long as they can be.
  const LoopPlan plan = plan_loops(y.shape(), {&y, &x});
  const auto planned = [&](const ConstView& tensor, int operand) {
    Dims shape;
    Dims strides;
    for (const LoopAxis& axis : std::span(plan.axes, plan.rank)) {
      shape.push_back(axis.size);
      strides.push_back(axis.strides[operand]);
    }
    return ConstView(advance(tensor.data(), plan.offsets[operand] * size_of(tensor.type())),
                     Layout(tensor.type(), shape, strides));
  };
  const ConstView to = planned(y, 0);
  const ConstView from = planned(x, 1);
  const TileOperand operands[] = {{&to, beta == 0 ? Role::output : Role::state, Type::f64},
                                  {&from, Role::input, Type::f64}};
  for_each_line(
      operands, {.axis = 0, .effort = 4, .divisible = true},
      [&](const Lines& lines) { kernels().wide.scale_add(lines, alpha, beta); }, context);
}

}  // namespace tenon::cpu
