#include "cpu/kernels/margin_loss.hpp"

#include "cpu/kernels/map.hpp"
#include "cpu/kernels/moments.hpp"
#include "cpu/simd/activation.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

template <class T, class Loss>
void soft(const Tile& tile, float scale) {
  map_tile<Input<T>, Input<T>, Loss>(
      tile, [scale](F32 x, F32 target, F32& loss) TENON_LAMBDA { loss = scale * softplus(-x * target); });
}

template <class T>
void soft_backward(const Tile& tile, float scale) {
  map_tile<Output<T>, Input<T>, Input<T>, Parameter>(tile, [scale](F32& dx, F32 x, F32 target, F32 dloss) TENON_LAMBDA {
    dx = -scale * dloss * target * sigmoid(-x * target);
  });
}

MarginLossKernels::Soft find_soft(Type type, Role loss) {
  if (loss == Role::sum) return type == Type::bf16 ? soft<BFloat16, Sum> : soft<float, Sum>;
  return type == Type::bf16 ? soft<BFloat16, Output<BFloat16>> : soft<float, Output<float>>;
}

MarginLossKernels::Soft find_soft_backward(Type type) {
  return type == Type::bf16 ? soft_backward<BFloat16> : soft_backward<float>;
}

/// One line of a multi-margin loss.
struct Example {
  const float* x;
  int64_t classes;
  int32_t label;
  float offset;  ///< margin - x[label]
  float weight;  ///< Over the number of classes.

  /// The sum of `term(i, extent, violations)` over its vectors. A violation is 0 at the label, and past the end.
  template <class Term>
  TENON_INLINE float sum(Term term) const {
    const auto add = [&](int64_t i, auto extent, Sums& sums) TENON_LAMBDA {
      const I32 is_label = lane_numbers() == static_cast<int32_t>(label - i);
      sums.first += term(i, extent, zero_beyond(extent, select(is_label, F32{}, relu(offset + load(x + i, extent)))));
    };
    return sum_lanes(sum_row(
                         classes, [](int64_t /*i*/) TENON_LAMBDA {}, add)
                         .first);
  }
};

template <class Visit>
TENON_INLINE void for_each_example(const Lines& lines, const MultiMargin& loss, Visit visit) {
  for (int64_t line = 0; line < lines.count; ++line) {
    const float* const x = lines.line<float>(0, line);
    const int64_t label = *lines.line<int64_t>(1, line);
    if (label < 0 || label >= lines.length) continue;
    visit(line, Example{x, lines.length, static_cast<int32_t>(label), loss.margin - x[label],
                        loss.weights[label] / static_cast<float>(lines.length)});
  }
}

void multi(const Lines& lines, const MultiMargin& loss) {
  const bool squared = loss.squared;
  for_each_example(lines, loss, [&](int64_t line, const Example& example) TENON_LAMBDA {
    const auto term = [&](int64_t /*i*/, auto /*extent*/, F32 violation)
                          TENON_LAMBDA { return squared ? violation * violation : violation; };
    *lines.line<float>(2, line) = example.weight * example.sum(term);
  });
}

void multi_backward(const Lines& lines, const MultiMargin& loss) {
  const bool squared = loss.squared;
  for_each_example(lines, loss, [&](int64_t line, const Example& example) TENON_LAMBDA {
    const float factor = example.weight * *lines.line<float>(2, line);
    float* const dx = lines.line<float>(3, line);
    const float total = example.sum([&](int64_t i, auto extent, F32 violation) TENON_LAMBDA {
      const F32 slope = squared ? violation + violation : select(violation > 0, splat(1.0F), violation);
      store(dx + i, factor * slope, extent);
      return slope;
    });
    dx[example.label] = -factor * total;
  });
}

}  // namespace

extern constinit const MarginLossKernels margin_loss_kernels{
    .soft = find_soft, .soft_backward = find_soft_backward, .multi = multi, .multi_backward = multi_backward};

}  // namespace tenon::cpu::TENON_TARGET
