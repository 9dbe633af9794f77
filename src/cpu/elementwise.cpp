#include "cpu/elementwise.hpp"

#include "cpu/chain.hpp"

namespace tenon::cpu {

void copy_with_epilogue(const ConstView& src, const View& dst, std::span<const Step> steps, const Context& context) {
  Chain chain(dst, std::ssize(steps));
  chain.append(steps);
  chain.run(src, context);
}

void activation(const Activation& function, const ConstView& x, const View& y, const ActivationOptions& options) {
  Chain chain(y, 1 + std::ssize(options.epilogue));
  chain.append({Formula::activation, function.kind, function.alpha, function.beta});
  chain.append(options.epilogue);
  chain.run(x, options.context);
}

void activation_backward(const Activation& function, const ConstView& saved, const ConstView& dy, const View& dx,
                         const ActivationBackwardOptions& options) {
  const Formula::Kind kind = options.from_output ? Formula::gradient_from_output : Formula::gradient;
  Chain chain(dx, 1);
  chain.append({kind, function.kind, function.alpha, function.beta}, dy);
  chain.run(saved, options.context);
}

void binary(Binary::Kind kind, const ConstView& a, const ConstView& b, const View& y, const BinaryOptions& options) {
  Chain chain(y, 2 + std::ssize(options.epilogue));
  chain.scale(options.a_scale);
  chain.append({Formula::binary, kind, 0, 0}, b, options.b_scale);
  chain.append(options.epilogue);
  chain.run(a, options.context);
}

void weighted_sum(std::span<const Term> terms, const View& y, const Context& context) {
  Chain chain(y, std::ssize(terms));
  chain.scale(terms[0].weight);
  for (const Term& term : terms.subspan(1)) chain.append({Formula::accumulate, 0, term.weight, 0}, term.x);
  chain.run(terms[0].x, context);
}

}  // namespace tenon::cpu
