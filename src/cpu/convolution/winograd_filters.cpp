#include "cpu/convolution/winograd_filters.hpp"

#include "core/threads.hpp"
#include "cpu/kernels.hpp"

namespace tenon::cpu {

WinogradFilters::WinogradFilters(const Convolution& convolution, const WinogradPlan& plan, detail::Scratch& scratch)
    : plan_(plan),
      flipped_(convolution.transposed),
      arithmetic_(arithmetic_for(WordFormat::f32, Type::f32, false, kernels().matrix)),
      panels_(convolution.weights, arithmetic_, plan.chunk_inputs, convolution.all_taps()),
      packed_(panels_.in_place() ? nullptr : scratch.take<Word>(panels_.room(1))) {}

void WinogradFilters::transform(const FilterBlock& block, PointPanels to) const {
  const int64_t width = kernels().matrix.tile.columns;
  FilterBlock panel = block;
  for (int64_t output = 0; output < block.outputs.size; output += width, to.data += to.panel) {
    panel.outputs = block.outputs.part(output, width);
    if (packed_ != nullptr) panels_.pack(panel, packed_);
    Matrix<const float> taps = {static_cast<const float*>(packed_ != nullptr ? packed_ : panels_.source(panel)),
                                panels_.tap()[row_axis] / word_bytes, panels_.tap()[column_axis] / word_bytes};
    if (flipped_) taps = {taps.at(2, 2), -taps.row, -taps.column};
    plan_.transforms.filters(block.inputs.size * width, taps, to.data, to.point);
  }
}

SharedFilters::SharedFilters(const Convolution& convolution, const WinogradPlan& plan, detail::Scratch& scratch)
    : plan_(plan), chunks_(divide_up(convolution.inputs, plan.chunk_inputs)), first_{} {
  if (!plan.shares_filters) return;
  const int64_t width = kernels().matrix.tile.columns;
  const int64_t panels = divide_up(convolution.outputs, width);
  first_.panel = plan.chunk_inputs * width;
  first_.point = spread_stride(panels * first_.panel);
  first_.data = scratch.take<float>(convolution.groups * chunks_ * plan.points * first_.point);
  parallel_for(plan.threads, convolution.groups * chunks_ * panels, [&](int64_t begin, int64_t end) {
    detail::Scratch own;
    const WinogradFilters filters(convolution, plan, own);
    for (int64_t i = begin; i < end; ++i) {
      const Range outputs = Range{0, convolution.outputs}.part(i % panels * width, width);
      const Range inputs =
          Range{0, convolution.inputs}.part(i / panels % chunks_ * plan.chunk_inputs, plan.chunk_inputs);
      const FilterBlock block = {i / panels / chunks_, outputs, inputs, convolution.all_taps()};
      filters.transform(block, at(block));
    }
  });
}

PointPanels SharedFilters::at(const FilterBlock& block) const {
  const int64_t chunk = block.group * chunks_ + block.inputs.begin / plan_.chunk_inputs;
  PointPanels panels = first_;
  panels.data += chunk * plan_.points * panels.point + block.outputs.begin * plan_.chunk_inputs;
  return panels;
}

}  // namespace tenon::cpu
