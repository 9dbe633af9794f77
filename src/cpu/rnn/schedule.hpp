#pragma once

#include <optional>

#include "core/matrix.hpp"
#include "tenon/context.hpp"
#include "tenon/detail/scratch.hpp"
#include "tenon/view.hpp"

namespace tenon::cpu {

/// Which samples run at each step.
///
/// Samples are ranked by falling length, so those that run are always the first. The driver's own sequences are packed:
/// step after step, with a row for each of them.
class Schedule {
 public:
  /// `lengths` is checked, and suits `sequence`.
  Schedule(const Layout& sequence, const std::optional<ConstView>& lengths, detail::Scratch& scratch);

  /// Of the longest sample.
  int64_t steps() const { return steps_; }
  int64_t batch() const { return batch_; }
  int64_t rows() const { return first_row(steps_); }

  int64_t first_row(int64_t step) const { return first_rows_ == nullptr ? step * batch_ : first_rows_[step]; }
  int64_t running(int64_t step) const { return step < steps_ ? first_row(step + 1) - first_row(step) : 0; }
  Range rows_of(Range steps) const {
    return {first_row(steps.begin), first_row(steps.begin + steps.size) - first_row(steps.begin)};
  }

  /// Whether every sample runs at every step.
  bool is_full() const { return rows() == steps_ * batch_; }
  /// The sample of each rank, or null if they are in order.
  const int64_t* samples() const { return samples_; }

  /// Fills the rows of a padded sequence that belong to no step with `zero`, which is how it stores a real 0.
  void clear_padding(const View& sequence, const Context& context, float zero = 0) const;

 private:
  int64_t steps_ = 0;
  int64_t batch_;
  int64_t* first_rows_ = nullptr;
  int64_t* samples_ = nullptr;
};

}  // namespace tenon::cpu
