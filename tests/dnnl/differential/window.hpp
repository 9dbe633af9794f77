#pragma once

#include "trial.hpp"

namespace differential {

/// How a filter or a pooling window moves over an image. The lists have room for a mistake in the rank.
struct Window {
  /// A `transposed` one is a deconvolution's: its outputs are the larger image.
  Window(Trial& trial, int rank, bool dilated, bool transposed = false);

  /// `leading`, and then the spatial sizes of `list`.
  Dims after(Dims leading, const Dims& list) const {
    leading.insert(leading.end(), list.begin(), list.begin() + rank);
    return leading;
  }

  int rank;
  Dims inputs, outputs, kernel, strides, gaps, padding_before, padding_after;
  /// Whether on some axis a position of the window covers padding alone.
  bool misses_image = false;
};

}  // namespace differential
