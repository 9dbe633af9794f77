#pragma once

#include "core/math.hpp"
#include "tenon/types.hpp"

namespace tenon::cpu {

/// The output, then one or two inputs.
inline constexpr int panel_operands = 3;

/// Which way a panel's operands are contiguous. A *line* is the elements that share a sum.
enum class Grain {
  along,   ///< From one element of a line to the next.
  across,  ///< From one line to the next.
};

/// A kernel takes at most this many lines at a time, and no more than fit `group_elements` if they lie `along`.
inline constexpr int64_t group_lines = 64;
/// The passes over this many elements stay in L1.
inline constexpr int64_t group_elements = 4096;

enum class Pass {
  whole,    ///< Finds the statistics and writes the output.
  measure,  ///< Only finds the statistics.
  apply,    ///< Writes the output, from given statistics.
};

/// The work of one kernel call: `lines` lines, or pieces of lines, of `length` elements.
struct Panel {
  Pass pass;
  int64_t lines;
  int64_t length;
  void* data[panel_operands];
  int64_t steps[panel_operands];  ///< In elements, in the direction that is not contiguous.
  float* work;                    ///< Room for a group of lines, each padded to whole cache lines.

  bool logarithm;
  float scale;
  // One value a line, or null.
  const float* scales;  ///< In place of `scale`.
  float* peaks;         ///< The greatest input; forward only.
  float* sums;          ///< Forward, of exp(input - peak).
};

using PanelKernel = void (*)(const Panel&);

/// The statistics of some examples, and the logits of their labels, which a kernel replaces with its results.
struct LabelledLines {
  int64_t count;
  const float* peaks;
  const float* sums;
  const float* weights;
  float* values;
};

struct SoftmaxKernels {
  /// Operands are f32, or may all be bf16 if they lie `along`.
  PanelKernel (*forward)(Grain grain, Type type);
  PanelKernel (*backward)(Grain grain, Type type);
  /// -log_softmax at the label, or 0 where the weight is.
  void (*losses)(const LabelledLines&);
  /// weight * (softmax - 1) at the label.
  void (*label_gradients)(const LabelledLines&);
};

}  // namespace tenon::cpu
