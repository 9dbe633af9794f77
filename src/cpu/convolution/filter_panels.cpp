#include "cpu/convolution/filter_panels.hpp"

#include "cpu/kernels.hpp"
#include "tenon/detail/scratch.hpp"

namespace tenon::cpu {
namespace {

// Taps that lie together are parted in L1, about this many elements at a time.
constexpr int64_t parted_elements = 4096;
// A multiple of every word's terms and of every vector's lanes.
constexpr int64_t parted_inputs = 16;

}  // namespace

FilterPanels::FilterPanels(const Filters& filters, const Arithmetic& arithmetic, int64_t most_words,
                           const Box& most_taps)
    : filters_(filters),
      arithmetic_(arithmetic),
      packer_(arithmetic, arithmetic.b_type, kernels().matrix),
      width_(kernels().matrix.tile.columns),
      in_place_(filters.panel != 0 && filters.type == arithmetic.b_type && filters.output == arithmetic.group()),
      panel_(most_words * width_ * word_bytes) {
  for (int axis = image_axes - 1; axis >= 0; panel_ *= most_taps[axis--].size) {
    tap_[axis] = in_place_ ? filters.tap[axis] * size_of(filters.type) : panel_;
  }
  if (in_place_) panel_ = filters.panel * size_of(filters.type);
}

void* FilterPanels::source(const FilterBlock& block) const {
  int64_t offset = block.group * filters_.group + block.inputs.begin * filters_.input;
  offset += filters_.panel != 0 ? block.outputs.begin / width_ * filters_.panel : block.outputs.begin * filters_.output;
  for (int axis = 0; axis < image_axes; ++axis) offset += block.taps[axis].begin * filters_.tap[axis];
  return advance(filters_.data, offset * size_of(filters_.type));
}

void FilterPanels::pack(const FilterBlock& block, Word* to) const {
  FilterBlock panel = block;
  for (int64_t output = 0; output < block.outputs.size; output += width_, to += panel_ / word_bytes) {
    panel.outputs = block.outputs.part(output, width_);
    filters_.panel == 0 && are_together(block.taps) ? pack_taps_together(panel, to) : pack_panel(panel, to);
  }
}

void FilterPanels::pack_panel(const FilterBlock& block, Word* to) const {
  for_each_pixel(block.taps, [&](const Box& tap) {
    void* const from = source({block.group, block.outputs, block.inputs, tap});
    Word* const place = place_of(tap, block.taps, to);
    const AnyMatrix lines = {from, filters_.output, filters_.input, filters_.type};
    if (filters_.panel != 0) return packer_.widen_panel(width_, block.inputs.size, lines.transposed(), place);
    packer_.pack(block.outputs.size, block.inputs.size, lines, {place, 1, width_});
  });
}

void FilterPanels::pack_taps_together(const FilterBlock& block, Word* to) const {
  const int64_t taps = block.taps.count();
  const int64_t step = round_up(divide_up(parted_elements, taps * width_), parted_inputs);
  const PlaneCopier copier(filters_.type, filters_.type);
  detail::Scratch scratch;
  const AnyMatrix parted = {scratch.take<Word>(step * taps * width_), width_, 1,
                            filters_.type};  // [input, tap] x output
  const AnyMatrix from = {source(block), filters_.input, filters_.output, filters_.type};

  for (int64_t first = 0; first < block.inputs.size; first += step) {
    const int64_t inputs = min(step, block.inputs.size - first);
    const int64_t joined = filters_.input == taps ? inputs : 1;
    for (int64_t i = 0; i < inputs; i += joined) {
      copier({joined * taps, block.outputs.size, from.at(first + i, 0), 1, from.column, parted.at(i * taps, 0), width_,
              1});
    }
    int64_t index = 0;
    for_each_pixel(block.taps, [&](const Box& tap) {
      packer_.pack(block.outputs.size, inputs, {parted.at(index++, 0), 1, taps * width_, filters_.type},
                   {place_of(tap, block.taps, to) + arithmetic_.words(first) * width_, 1, width_});
    });
  }
}

bool FilterPanels::are_together(const Box& taps) const {
  int64_t run = 1;
  for (int axis = image_axes - 1; axis >= 0; run *= taps[axis--].size) {
    if (taps[axis].size > 1 && filters_.tap[axis] != run) return false;
  }
  return run > 1;
}

Word* FilterPanels::place_of(const Box& tap, const Box& taps, Word* panel) const {
  for (int axis = 0; axis < image_axes; ++axis) panel += (tap[axis].begin - taps[axis].begin) * tap_[axis] / word_bytes;
  return panel;
}

Lookahead FilterPanels::lookahead(const FilterBlock& block) const {
  const int64_t taps = block.taps.count();
  const auto runs = [&](int64_t count, int64_t stride, int64_t length) {
    return lookahead_for({source(block), stride, 1, filters_.type}, count, length);
  };
  if (filters_.panel != 0) {
    const int64_t tap = filters_.tap[image_axes - 1];
    const int64_t panels = taps * tap == filters_.panel ? divide_up(block.outputs.size, width_) : 1;
    return runs(panels * taps, tap, block.inputs.size * width_);
  }
  if (filters_.input == taps) return runs(block.outputs.size, filters_.output, block.inputs.size * taps);
  if (filters_.output == taps) return runs(block.inputs.size, filters_.input, block.outputs.size * taps);
  const int64_t tap = filters_.tap[image_axes - 1];
  if (filters_.input == 1 && filters_.output == taps * tap)
    return runs(block.outputs.size * taps, tap, block.inputs.size);
  return {};
}

}  // namespace tenon::cpu
