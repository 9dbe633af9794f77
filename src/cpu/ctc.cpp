// Three passes: one gathers the scores of each sample's labels, one aligns each sample on a thread of its own, and one
// spreads the posteriors over the classes.

#include "cpu/ctc.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/threads.hpp"
#include "cpu/dense.hpp"
#include "cpu/kernels.hpp"
#include "cpu/kernels/ctc.hpp"
#include "cpu/line_loop.hpp"
#include "tenon/detail/fail.hpp"

namespace tenon::cpu {
namespace {

using detail::require;

constexpr const char* who = "ctc_loss";
// Aligning a step takes about this long, and this much more for each label.
constexpr int64_t step_nanoseconds = 100;
constexpr int64_t label_nanoseconds = 2;

struct Sample {
  int64_t steps;
  std::span<const int64_t> labels;
  float* scores;  ///< An array over the labels for each step, whose last place holds the step's normaliser.

  int64_t room() const { return ctc_room(std::ssize(labels)); }
  float* scores_at(int64_t step) const { return scores + step * room(); }
  float& normaliser(int64_t step) const { return scores_at(step + 1)[-1]; }
};

class Ctc {
 public:
  Ctc(const ConstView& x, const CtcLossOptions& options)
      : x_(x),
        options_(options),
        batch_(x.shape()[1]),
        kernels_(kernels().ctc),
        samples_(scratch_.take<Sample>(batch_)),
        losses_(scratch_.take<float>(batch_)) {}

  void read_samples(const ConstView& labels, const ConstView& label_lengths, const ConstView& input_lengths) {
    const std::span all = integers_of(labels, scratch_);
    const std::span counts = integers_of(label_lengths, scratch_);
    const std::span steps = integers_of(input_lengths, scratch_);
    int64_t first = 0;
    for (int64_t n = 0; n < batch_; ++n) {
      const int64_t most = labels.rank() == 2 ? labels.shape()[1] : std::ssize(all) - first;
      require(0 <= steps[n] && steps[n] <= x_.shape()[0], who, "input_lengths[", n, "] is ", steps[n], " but x is ",
              x_.shape(), "; it must be from 0 to ", x_.shape()[0]);
      require(0 <= counts[n] && counts[n] <= most, who, "label_lengths[", n, "] is ", counts[n], " but labels is ",
              labels.shape(), "; it must be from 0 to ", most);
      samples_[n] = {steps[n], all.subspan(first, counts[n])};
      check_labels(n);
      first += labels.rank() == 2 ? most : counts[n];
      // More labels than steps have no path, and need no room.
      losses_[n] = counts[n] > steps[n] ? INFINITY : 0;
      if (counts[n] > steps[n]) samples_[n].steps = 0;
    }
    int64_t floats = 0;
    for (const Sample& sample : std::span(samples_, batch_)) floats += sample.steps * sample.room();
    auto* scores = scratch_.take<float>(floats);
    for (Sample& sample : std::span(samples_, batch_))
      sample.scores = std::exchange(scores, scores + sample.steps * sample.room());
  }

  void run(const View& loss, const View* dx) {
    for_each_step(nullptr, [&](const Sample& sample, int64_t step, const float* x, float* /*dx*/) {
      if (step < sample.steps) gather(sample, step, x);
    });
    int64_t nanoseconds = 0;
    for (const Sample& sample : std::span(samples_, batch_)) {
      nanoseconds += sample.steps * (step_nanoseconds + std::ssize(sample.labels) * label_nanoseconds);
    }
    parallel_for(threads_for(options_.context, nanoseconds), batch_, [&](int64_t begin, int64_t end) {
      for (int64_t n = begin; n < end; ++n) {
        if (losses_[n] == 0) losses_[n] = align(samples_[n], dx != nullptr);
        if (losses_[n] == INFINITY) samples_[n].steps = 0;
      }
    });
    write_floats(losses_, &loss);
    if (dx == nullptr) return;
    for_each_step(
        dx, [&](const Sample& sample, int64_t step, const float* x, float* row) { spread(sample, step, x, row); });
  }

 private:
  int64_t classes() const { return x_.shape()[2]; }
  bool has_softmax() const { return options_.scores == CtcScores::logits; }

  void check_labels(int64_t n) const {
    for (const int64_t label : samples_[n].labels) {
      if (0 <= label && label < classes() && label != options_.blank) continue;
      detail::fail(ErrorKind::index_out_of_range, who, "sample ", n, " has the label ", label, " but there are ",
                   classes(), " classes, of which ", options_.blank, " is the blank");
    }
  }

  /// Calls `visit(sample, step, x, dx)` on each line of classes.
  template <class Visit>
  void for_each_step(const View* dx, Visit visit) const {
    // A line's place in this array, which is never read, tells its step and its sample.
    detail::Scratch scratch;
    const auto* const places = scratch.take<std::uint8_t>(x_.shape()[0] * batch_);
    const ConstView place(places, {x_.shape()[0], batch_, 1});
    const TileOperand operands[] = {{&x_, Role::input}, {dx, Role::output}, {&place, Role::input, Type::u8}};
    const auto visit_lines = [&](const Lines& lines) {
      for (int64_t line = 0; line < lines.count; ++line) {
        const int64_t number = lines.line<std::uint8_t>(2, line) - places;
        visit(samples_[number % batch_], number / batch_, lines.line<float>(0, line), lines.line<float>(1, line));
      }
    };
    for_each_line(operands, {.axis = 2, .effort = 4}, visit_lines, options_.context);
  }

  void gather(const Sample& sample, int64_t step, const float* x) const {
    const float normaliser = has_softmax() ? kernels_.log_sum_exp(x, classes()) : 0;
    float* score = sample.scores_at(step);
    *score++ = x[options_.blank] - normaliser;
    for (const int64_t label : sample.labels) *score++ = x[label] - normaliser;
    std::fill(score, sample.scores_at(step + 1), 0.0F);
    sample.normaliser(step) = normaliser;
  }

  float align(const Sample& sample, bool wants_posteriors) const {
    detail::Scratch scratch;
    auto* const distinct = scratch.take<std::int32_t>(sample.room());
    const int64_t labels = std::ssize(sample.labels);
    for (int64_t j = 0; j < sample.room(); ++j) {
      distinct[j] = 2 <= j && j <= labels && sample.labels[j - 1] != sample.labels[j - 2] ? 1 : 0;
    }
    auto* const work = scratch.take<float>((wants_posteriors ? sample.steps + 2 : 2) * 2 * sample.room());
    return kernels_.align({sample.steps, labels, sample.scores, sample.room(), distinct, work, wants_posteriors,
                           options_.scores == CtcScores::logged_probabilities});
  }

  void spread(const Sample& sample, int64_t step, const float* x, float* dx) const {
    if (step < sample.steps && has_softmax()) {
      kernels_.exponentiate(x, sample.normaliser(step), dx, classes());
    } else {
      std::fill_n(dx, classes(), 0.0F);
    }
    if (step >= sample.steps) return;
    const float* posterior = sample.scores_at(step);
    dx[options_.blank] -= *posterior++;
    for (const int64_t label : sample.labels) dx[label] -= *posterior++;
  }

  detail::Scratch scratch_;
  const ConstView& x_;
  const CtcLossOptions& options_;
  int64_t batch_;
  const CtcKernels& kernels_;
  Sample* samples_;
  float* losses_;
};

}  // namespace

void ctc_loss(const ConstView& x, const ConstView& labels, const ConstView& label_lengths,
              const ConstView& input_lengths, const View& loss, const View* dx, const CtcLossOptions& options) {
  Ctc ctc(x, options);
  ctc.read_samples(labels, label_lengths, input_lengths);
  ctc.run(loss, dx);
}

}  // namespace tenon::cpu
