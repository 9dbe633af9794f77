// The forward and backward recursions, on logarithms, with a label in each lane. A path's states run
// blank[0], label[1], blank[1], ..., label[L], blank[L]. Each step is taken relative to the peak of the one before,
// which keeps the rounding of a long sequence small.

#include "cpu/kernels/ctc.hpp"

#include "cpu/kernels/map.hpp"
#include "cpu/simd/decay.hpp"
#include "cpu/simd/elementary.hpp"

namespace tenon::cpu::TENON_TARGET {
namespace {

// Stands for log(0), since a difference of two infinities would be NaN.
constexpr float impossible = -1e30F;

TENON_INLINE F32 log_add(F32 a, F32 b) { return at_least(a, b) + log1p_of_fraction(decay(-abs(a - b))); }

TENON_INLINE float greatest_lane(F32 x) {
  return across_lanes(x, [](F32 a, F32 b) TENON_LAMBDA { return at_least(a, b); });
}

float log_sum_exp(const float* x, int64_t count) {
  F32 peaks = splat(impossible);
  for_each_vector(count, [&](int64_t i, auto extent) TENON_LAMBDA {
    peaks = select(lane_numbers() < extent.count, at_least(peaks, load(x + i, extent)), peaks);
  });
  const float peak = greatest_lane(peaks);
  F32 sums = {};
  for_each_vector(count, [&](int64_t i, auto extent) TENON_LAMBDA {
    sums = select(lane_numbers() < extent.count, sums + decay(load(x + i, extent) - peak), sums);
  });
  return at_least(peak + log(splat(sum_lanes(sums))), splat(impossible))[0];
}

void exponentiate(const float* x, float shift, float* y, int64_t count) {
  for_each_vector(
      count, [&](int64_t i, auto extent) TENON_LAMBDA { store(y + i, decay(load(x + i, extent) - shift), extent); });
}

class Alignment {
 public:
  explicit Alignment(const CtcSample& sample) : sample_(sample), room_(ctc_room(sample.labels)) {}

  float forward() const {
    start(states_at(0), 0);
    double offset = 0;
    float peak = 0;
    for (int64_t step = 0; step < sample_.steps; ++step) {
      offset += peak;
      peak = advance(states_at(step), scores_at(step), peak, states_at(step + 1));
    }
    const States last = states_at(sample_.steps);
    const float end = log_add(splat(last.blank[sample_.labels]), splat(last.label[sample_.labels]))[0];
    return offset + end < impossible / 2 ? infinity : static_cast<float>(-offset - end);
  }

  void backward() const {
    const States later = states_at(sample_.steps + 1);
    start(later, sample_.labels);
    float peak = 0;
    for (int64_t step = sample_.steps - 1; step >= 0; --step) {
      peak = retreat(later, scores_at(step), peak, states_at(step + 1));
      write_posteriors(states_at(step + 1), scores_at(step));
    }
  }

 private:
  struct States {
    float* blank;
    float* label;
  };

  TENON_INLINE States states_at(int64_t steps_taken) const {
    float* const first = sample_.work + (sample_.wants_posteriors ? steps_taken : steps_taken % 2) * 2 * room_;
    return {first, first + room_};
  }
  TENON_INLINE float* scores_at(int64_t step) const { return sample_.scores + step * sample_.stride; }

  /// Calls `visit(j)` for each vector of an array.
  template <class Visit>
  TENON_INLINE void for_places(Visit visit) const {
#pragma GCC unroll 1
    for (int64_t j = 0; j <= sample_.labels; j += lanes) visit(j);
  }

  /// `values` where the places from `j` on run from `least` to the last label.
  TENON_INLINE F32 within(int64_t j, int32_t least, F32 values) const {
    const I32 places = lane_numbers() + static_cast<int32_t>(j);
    const I32 valid = (places >= least) & (places <= static_cast<int32_t>(sample_.labels));
    return select(valid, at_least(values, splat(impossible)), splat(impossible));
  }

  void start(States states, int64_t place) const {
    for (int64_t i = 0; i < 2 * room_; i += lanes) store(states.blank + i, splat(impossible));
    states.blank[place] = 0;
  }

  /// What reaches a blank from itself and the label behind it, and what reaches the label ahead of that blank.
  struct Arrivals {
    F32 blank;
    F32 label;
  };
  TENON_INLINE Arrivals arrivals(int64_t j, F32 behind, F32 blank, F32 ahead) const {
    const F32 merged = log_add(blank, behind);
    return {merged, log_add(ahead, select(load_raw(sample_.distinct + j + 1, Whole{}) != 0, merged, blank))};
  }

  // Each of these two gives the peak of the states that it leaves.

  float advance(States from, const float* scores, float peak, States to) const {
    F32 peaks = splat(impossible);
    to.label[0] = impossible;
    for_places([&](int64_t j) TENON_LAMBDA {
      const Arrivals next = arrivals(j, load(from.label + j), load(from.blank + j), load(from.label + j + 1));
      const F32 blank = within(j, 0, next.blank - peak + scores[0]);
      const F32 label = within(j + 1, 1, next.label - peak + load(scores + j + 1));
      store(to.blank + j, blank);
      store(to.label + j + 1, label);
      peaks = at_least(at_least(peaks, blank), label);
    });
    return greatest_lane(peaks);
  }

  /// Takes `later` one step back, and joins the paths that leave each state to those in `reached`.
  float retreat(States later, const float* scores, float peak, States reached) const {
    F32 peaks = splat(impossible);
    for_places([&](int64_t j) TENON_LAMBDA {
      const Arrivals next = arrivals(j, load(later.label + j + 1), load(later.blank + j), load(later.label + j));
      store(reached.blank + j, within(j, 0, load(reached.blank + j) + (next.blank - peak)));
      store(reached.label + j, within(j, 1, load(reached.label + j) + (next.label - peak)));
      const F32 blank = within(j, 0, next.blank - peak + scores[0]);
      const F32 label = within(j, 1, next.label - peak + load(scores + j));
      store(later.blank + j, blank);
      store(later.label + j, label);
      peaks = at_least(at_least(peaks, blank), label);
    });
    return greatest_lane(peaks);
  }

  void write_posteriors(States paths, float* scores) const {
    F32 peaks = splat(impossible);
    for_places([&](int64_t j)
                   TENON_LAMBDA { peaks = at_least(at_least(peaks, load(paths.blank + j)), load(paths.label + j)); });
    const float peak = greatest_lane(peaks);
    F32 sums = {};
    for_places([&](int64_t j)
                   TENON_LAMBDA { sums += decay(load(paths.blank + j) - peak) + decay(load(paths.label + j) - peak); });
    const float share = 1 / sum_lanes(sums);

    const auto posterior = [&](F32 through, F32 score) TENON_LAMBDA {
      if (!sample_.over_probability) return share * decay(through - peak);
      return select(through <= impossible / 2, F32{}, share * exp(through - peak - score));
    };
    const F32 blank_score = splat(scores[0]);
    F32 blanks = {};
    for_places([&](int64_t j) TENON_LAMBDA {
      blanks += posterior(load(paths.blank + j), blank_score);
      store(scores + j, posterior(load(paths.label + j), load(scores + j)));
    });
    scores[0] = sum_lanes(blanks);
  }

  const CtcSample sample_;
  const int64_t room_;
};

float align(const CtcSample& sample) {
  const Alignment alignment(sample);
  const float loss = alignment.forward();
  if (sample.wants_posteriors && loss != infinity) alignment.backward();
  return loss;
}

}  // namespace

extern constinit const CtcKernels ctc_kernels{.log_sum_exp = log_sum_exp, .exponentiate = exponentiate, .align = align};

}  // namespace tenon::cpu::TENON_TARGET
