#pragma once

#include "cpu/convolution/problem.hpp"
#include "cpu/copy.hpp"
#include "cpu/matrix_pack.hpp"

namespace tenon::cpu {

/// A part of one group's weights. Its outputs start a panel, and its inputs a multiple of four.
struct FilterBlock {
  int64_t group;
  Range outputs;
  Range inputs;
  Box taps;
};

/// Gives blocks of the weights as the tile form reads them: panels of outputs, each with dense rows of words for each
/// tap. The last panel is padded with zeros to whole vectors.
class FilterPanels {
 public:
  /// No block has more inputs than `most_words` hold, or more taps along any axis than `most_taps`.
  FilterPanels(const Filters& filters, const Arithmetic& arithmetic, int64_t most_words, const Box& most_taps);

  /// Whether the weights are packed in this very form, so that `source` gives them.
  bool in_place() const { return in_place_; }
  /// The words of room that `pack` needs for a block with this many outputs.
  int64_t room(int64_t outputs) const { return divide_up(outputs, width_) * panel_ / word_bytes + width_; }

  /// The bytes from one tap to the next along each axis, and from one panel to the next.
  const PerAxis<int64_t>& tap() const { return tap_; }
  int64_t panel() const { return panel_; }

  /// The first element of `block` among the weights.
  void* source(const FilterBlock& block) const;
  void pack(const FilterBlock& block, Word* to) const;
  /// Fetches the source of `block` in a single turn, as far as it lies in even runs.
  Lookahead lookahead(const FilterBlock& block) const;

 private:
  void pack_panel(const FilterBlock& block, Word* to) const;
  void pack_taps_together(const FilterBlock& block, Word* to) const;
  /// Whether the taps of each input and output are one contiguous run.
  bool are_together(const Box& taps) const;
  Word* place_of(const Box& tap, const Box& taps, Word* panel) const;

  const Filters& filters_;
  const Arithmetic& arithmetic_;
  Packer packer_;
  int64_t width_;
  bool in_place_;
  PerAxis<int64_t> tap_;
  int64_t panel_;
};

}  // namespace tenon::cpu
