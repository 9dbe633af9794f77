#pragma once

#include "cpu/convolution/filter_panels.hpp"
#include "cpu/convolution/winograd_plan.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {

/// Transformed weights: for each point, panels of outputs with a dense row for each input. Strides are in floats.
struct PointPanels {
  float* data;
  int64_t point;
  int64_t panel;
};

/// One thread's means to transform blocks of the weights, of at most a chunk of inputs.
class WinogradFilters {
 public:
  WinogradFilters(const Convolution& convolution, const WinogradPlan& plan, detail::Scratch& scratch);

  const FilterPanels& panels() const { return panels_; }
  void transform(const FilterBlock& block, PointPanels to) const;

 private:
  const WinogradPlan& plan_;
  bool flipped_;
  Arithmetic arithmetic_;
  FilterPanels panels_;
  Word* packed_;
};

/// All the weights, transformed by all threads, if the plan shares them.
class SharedFilters {
 public:
  SharedFilters(const Convolution& convolution, const WinogradPlan& plan, detail::Scratch& scratch);

  PointPanels at(const FilterBlock& block) const;

 private:
  const WinogradPlan& plan_;
  int64_t chunks_;
  PointPanels first_;
};

}  // namespace tenon::cpu
