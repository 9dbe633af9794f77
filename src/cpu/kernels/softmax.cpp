#include "cpu/kernels/softmax.hpp"

#include "cpu/kernels/line_group.hpp"
#include "cpu/simd/decay.hpp"
#include "cpu/simd/elementary.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// A scale is the only source of a NaN that `store_pair` could not take.
TENON_INLINE F32 without_payload(F32 x) { return select(is_nan(x), splat(not_a_number), x); }

// The pass that takes the exponentials is the only one that is bound by arithmetic, so it does all the prefetching.
template <Grain grain, class T>
void forward(const Panel& panel) {
  const Pass pass = panel.pass;
  PerLine peaks, sums, scales;
  for (LineGroup<grain> group(panel, group_elements); group.exists(); group.next()) {
    const Runs<const T> x = group.template operand<const T>(1);
    const Runs<const T> written = pass == Pass::measure ? x : group.template operand<const T>(0);
    // Long lines keep their powers in the output if it can hold them, which spares the cache a third stream.
    const bool in_output =
        std::is_same_v<T, float> && !group.stays_in_l1() && !panel.logarithm && pass != Pass::measure;
    const Runs<float> powers = in_output ? group.template operand<float>(0) : group.work();

    if (pass == Pass::apply) {
      group.read(panel.peaks, peaks);
    } else {
      group.template fold<Peak>(peaks, [&](auto at) TENON_LAMBDA { return at(x); });
    }
    if (pass != Pass::apply || !panel.logarithm) {
      group.template fold<Total>(sums, [&](auto at) TENON_LAMBDA {
        at.prefetch(x, 1);
        at.prefetch(written, 0);

        const F32 power = decay(at(x) - at(peaks));
        in_output ? store(at.in(powers), power, at.extent) : store(at.in(powers), power);
        return power;
      });
    }
    if (pass == Pass::apply) {
      group.read(panel.sums, sums);
    } else if (panel.sums != nullptr) {
      group.write(peaks, panel.peaks);
      group.write(sums, panel.sums);
    }
    if (pass == Pass::measure) continue;

    if (panel.scales != nullptr) group.read(panel.scales, scales);
    const Runs<T> y = group.template operand<T>(0);
    const F32 scale = without_payload(splat(panel.scale));
    if (panel.logarithm) {
      group.for_statistics([&](int64_t i) TENON_LAMBDA { store(sums.values + i, log(load(sums.values + i))); });
      group.map(y, [&](auto at) TENON_LAMBDA { return (at(x) - at(peaks) - at(sums)) * scale; });
    } else {
      group.for_statistics([&](int64_t i) TENON_LAMBDA {
        store(scales.values + i,
              (panel.scales != nullptr ? without_payload(load(scales.values + i)) : scale) / load(sums.values + i));
      });
      group.map(y, [&](auto at) TENON_LAMBDA { return at(powers) * at(scales); });
    }
  }
}

template <Grain grain, class T>
void backward(const Panel& panel) {
  // In f32 this waits for memory and not for arithmetic, and smaller groups spread its requests more evenly.
  constexpr int64_t elements = std::is_same_v<T, float> ? group_elements / 4 : group_elements;
  PerLine sums;
  for (LineGroup<grain> group(panel, elements); group.exists(); group.next()) {
    const Runs<T> dx = group.template operand<T>(0);
    const Runs<const T> y = group.template operand<const T>(1);
    const Runs<const T> dy = group.template operand<const T>(2);

    if (panel.pass == Pass::apply) {
      group.read(panel.sums, sums);
    } else if (panel.logarithm) {
      group.template fold<Total>(sums, [&](auto at) TENON_LAMBDA { return at(dy); });
    } else {
      group.template fold<Total>(sums, [&](auto at) TENON_LAMBDA {
        at.prefetch(dx, 0);
        return at(y) * at(dy);
      });
    }

    const auto look_ahead = [&](auto at) TENON_LAMBDA {
      at.prefetch(y, 1);
      at.prefetch(dy, 1);
    };
    if (panel.pass == Pass::measure) {
      group.write(sums, panel.sums);
    } else if (panel.logarithm) {
      group.map(dx, [&](auto at) TENON_LAMBDA {
        look_ahead(at);
        at.prefetch(dx, 1);
        return fma(-exp(at(y)), at(sums), at(dy));
      });
    } else {
      group.map(dx, [&](auto at) TENON_LAMBDA {
        look_ahead(at);
        return at(y) * (at(dy) - at(sums));
      });
    }
  }
}

PanelKernel find_forward(Grain grain, Type type) {
  if (grain == Grain::across) return forward<Grain::across, float>;
  return type == Type::bf16 ? forward<Grain::along, BFloat16> : forward<Grain::along, float>;
}

PanelKernel find_backward(Grain grain, Type type) {
  if (grain == Grain::across) return backward<Grain::across, float>;
  return type == Type::bf16 ? backward<Grain::along, BFloat16> : backward<Grain::along, float>;
}

/// values = formula(value - peak, sum, weight)
template <class Formula>
TENON_INLINE void map_labelled(const LabelledLines& lines, Formula formula) {
  for (int64_t i = 0; i < lines.count; i += lanes) {
    const Part part(min(lines.count - i, lanes));
    const F32 below_peak = load(lines.values + i, part) - load(lines.peaks + i, part);
    store(lines.values + i, formula(below_peak, load(lines.sums + i, part), load(lines.weights + i, part)), part);
  }
}

void losses(const LabelledLines& lines) {
  map_labelled(lines, [](F32 x, F32 sum, F32 weight) TENON_LAMBDA { return select(weight == 0, F32{}, log(sum) - x); });
}

void label_gradients(const LabelledLines& lines) {
  map_labelled(lines, [](F32 x, F32 sum, F32 weight) TENON_LAMBDA { return (decay(x) - sum) / sum * weight; });
}

}  // namespace

extern constinit const SoftmaxKernels softmax_kernels{
    .forward = find_forward, .backward = find_backward, .losses = losses, .label_gradients = label_gradients};

}  // namespace tenon::cpu::TENON_TARGET
